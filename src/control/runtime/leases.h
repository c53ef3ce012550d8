/* Holds this replica's share of the shards, on Leases. It also keeps the write fence: once a Lease
 * may have run out, no write leaves the process. */
#pragma once

#include "gate/election.h"
#include "kube/client.h"

typedef struct {
    const char *namespace;
    const char *name; /* the Leases are NAME-0, NAME-1 and so on */
    size_t shards;
    Millis duration;
} LeaseOptions;

/* Neither may wait. */
typedef struct {
    void *context;
    /* Work on any other shard has to be cancelled. */
    void (*hold)(void *context, ShardSet shards);
    /* Whether cancelled work has yet to end. Until it has, no Lease is given up. */
    bool (*is_winding_down)(void *context);
} LeaseHandlers;

typedef struct Leases Leases;

/* Fails if the Leases cannot be listed. */
Leases *leases_open(Kube *kube, const LeaseOptions *options, const LeaseHandlers *handlers,
                    Err *err);
/* Once all work has ended: gives up what is held, so that nobody waits for it to run out. */
void leases_close(Leases *leases);
