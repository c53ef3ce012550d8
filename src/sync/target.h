/* A cluster as the sync engine uses it. Many syncs share one. */
#pragma once

#include "kube/discovery.h"

typedef enum {
    LIVE_SNAPSHOT,   /* list once, per namespace: for a command that only reads */
    LIVE_NAMESPACES, /* list and watch per namespace, which needs no cluster-wide rights */
    LIVE_CLUSTER,    /* one watch per kind: for the controller */
} LiveMode;

typedef struct {
    Kube *kube;
    Kube *store; /* for inventories; the same, but for a tenant's Target */
    Discovery *discovery;
    struct Live *live;
} Target;

/* Borrows kube. */
Target *target_new(Kube *kube, LiveMode mode);
/* The same cluster, with every deployed object read and written as that user. Borrows base. */
Target *target_new_as(const Target *base, const char *user);
/* After every Sync and Inventory on it. */
void target_free(Target *target);
