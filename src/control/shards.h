/* Which replica looks after which object. Every replica watches all; the holder of a Cluster's
 * shard reconciles it and its Releases, and the leader writes the other kinds. */
#pragma once

#include "control/controller.h"
#include "control/reconciler.h"

/* A Cluster's KindOps.shard goes by this. */
size_t shard_of_cluster_object(const Controller *controller, const json_t *cluster);
/* The shard of the Cluster with that key; the leader's if there is none. */
size_t shard_of_cluster(const Controller *controller, const char *key);
/* A KindOps.shard. */
size_t release_shard(const Tracked *release);

bool controller_holds(const Controller *controller, size_t shard);
/* It holds no shard at all. */
bool controller_stands_by(const Controller *controller);
/* Has what changed hands start afresh, as after a restart. It does not wait. */
void shards_reassign(Controller *controller);
/* The same on the loop's next turn, for callers that are in the middle of an update. */
void shards_note_move(Controller *controller);

/* Takes part in the election, if there is one. Close once no job runs. */
bool shards_open(Controller *controller, const ControllerOptions *options, Err *err);
void shards_close(Controller *controller);
