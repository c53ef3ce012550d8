/* Which shard a Cluster and its Releases belong to. */
#pragma once

#include "control/runtime/shards.h"

/* A Cluster moves only when its holder writes status.shard, after it has stopped the Cluster's
 * Releases. Until it is settled again, nobody runs them. */
typedef struct {
    size_t shard, wanted;
    bool settled;
} Placement;

Placement placement_of(const Controller *controller, const json_t *cluster);
/* Adds status.shard, and the digest of the server's URL if known, to the Cluster's next status.
 * False if it has to be asked again in a moment. */
bool placement_write(Controller *controller, const json_t *cluster, const char *server,
                     json_t *status);
/* The shard of the Cluster with that key; the leader's if there is none. */
size_t shard_of_cluster(const Controller *controller, const char *key);
/* Likewise for its Releases, but NO_SHARD while it moves. */
size_t shard_of_cluster_users(const Controller *controller, const char *key);
