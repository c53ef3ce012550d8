/* A cluster as the sync engine uses it. Many syncs share one. */
#pragma once

#include "base/map.h"
#include "kube/discovery.h"

typedef enum {
    LIVE_SNAPSHOT,   /* list once, per namespace: for a command that only reads */
    LIVE_NAMESPACES, /* list and watch per namespace, which needs no cluster-wide rights */
    LIVE_CLUSTER,    /* one watch per kind: for the controller */
} LiveMode;

typedef struct {
    Kube *kube;
    Kube *store;  /* for inventories: always the own cluster, as the own identity */
    char *remote; /* the Cluster ("namespace/name"), if it is not the own one */
    bool impersonates;
    Discovery *discovery;
    struct Live *live;
    Millis next_lookup_at; /* of why an object is not healthy */
    Map accepted_fields; /* of built-in kinds, as dry runs have shown; see manifest/check/shape.h */
} Target;

/* Borrows kube. */
Target *target_new(Kube *kube, LiveMode mode);
/* Borrows both. */
Target *target_new_remote(const char *cluster, Kube *kube, Kube *store, LiveMode mode);
/* The same cluster, with every deployed object read and written as that user. Borrows base. */
Target *target_new_as(const Target *base, const char *user);
/* After every Sync and Inventory on it. */
void target_free(Target *target);
