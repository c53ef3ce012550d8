/* Which replica looks after which object. Every replica watches all; the holder of a Cluster's
 * shard reconciles it and its Releases, and the leader writes the other kinds. */
#pragma once

#include "control/controller.h"
#include "control/runtime/reconciler.h"

/* A Cluster moves only by its holder's word, in status.shard, which that gives once it has stopped
 * the Cluster's Releases. Until it is settled again, nobody runs them. */
typedef struct {
    size_t shard, wanted;
    bool settled;
} Placement;

Placement placement_of(const Controller *controller, const json_t *cluster);
/* Adds that word, and the digest of the server's URL if known, to the Cluster's next status. False
 * if it has to be asked again in a moment. */
bool placement_write(Controller *controller, const json_t *cluster, const char *server,
                     json_t *status);
/* The shard of the Cluster with that key; the leader's if there is none. */
size_t shard_of_cluster(const Controller *controller, const char *key);
/* A KindOps.shard. */
size_t release_shard(const Tracked *release);

bool controller_holds(const Controller *controller, size_t shard);
/* It holds no shard at all. */
bool controller_stands_by(const Controller *controller);
/* On the loop's next turn, what has changed hands starts afresh, as after a restart. */
void shards_note_move(Controller *controller);

/* Takes part in the election, if there is one. Close once no job runs. */
bool shards_open(Controller *controller, const ControllerOptions *options, Err *err);
void shards_close(Controller *controller);
