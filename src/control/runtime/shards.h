/* Which replica looks after which object. Every replica watches all; the holder of a Cluster's
 * shard reconciles it and its Releases, and the leader writes the other kinds. */
#pragma once

#include "control/runtime/state.h"

#define NO_SHARD SIZE_MAX

bool controller_holds(const Controller *controller, size_t shard);
/* It holds no shard at all. */
bool controller_stands_by(const Controller *controller);
/* This replica now holds these. The work on any other is cancelled. */
void shards_hold(void *context, ShardSet shards);
/* On the loop's next turn, what has changed hands starts afresh, as after a restart. */
void shards_note_move(Controller *controller);
/* Whether all work on what has changed hands has ended. */
bool shards_are_settled(Controller *controller);

/* Takes part in the election, if there is one. Close once no job runs. */
bool shards_open(Controller *controller, const LeaseOptions *options, Err *err);
void shards_close(Controller *controller);
