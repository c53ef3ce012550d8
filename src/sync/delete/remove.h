/* The one delete path. Pruning, replacement and the deletion of a Release all come through here,
 * and nothing else deletes a deployed object. */
#pragma once

#include "sync/state/engine.h"

typedef struct {
    Entry *entry;
    Fate fate;
    char *note; /* why it stays, or what it waits for */
    const Resource *resource;
    char *uid, *version; /* of the object that fate was decided on */
    json_t *object;      /* the same; only its metadata, unless its kind's spec has a say */

    /* How to delete it. These outlast another inspection. */
    bool orphans;   /* all that it owns stays */
    json_t *detach; /* excerpts of what it owns and has to orphan first */
} Removal;

/* Reads the object afresh and decides its fate. Writes nothing. */
bool removal_inspect(Sync *sync, Removal *removal, Err *err);
/* If the fate is FATE_DELETE, deletes exactly the object that was inspected; one that has changed
 * meanwhile is inspected again. Needs the lock. */
bool removal_delete(Sync *sync, Removal *removal, Err *err);
void removal_clear(Removal *removal);

/* prune.c */
/* Go, or the guard that forbids it. Writes nothing. */
Gate check_pruning(const Sync *sync);
/* Whether that refusal to read a stray can be passed over. A namespace takes its accounts' rights
 * with it, which must not stop the deletion elsewhere. */
bool goes_with_namespace(const Sync *sync, const Entry *entry, const Err *refusal);

typedef enum { PRUNE_CONTENTS, /* not yet Namespaces and CRDs */ PRUNE_ALL } PruneScope;

Gate run_prune(Sync *sync, PruneScope scope);

/* holdings.c: *why (to be freed) is set if the Namespace or CRD holds what is not ours to delete.
 */
bool namespace_holdings(Sync *sync, const char *namespace, char **why, Err *err);
bool crd_holdings(Sync *sync, const json_t *crd, char **why, Err *err);

/* hook_leftovers.c */
/* At the start of a run: an object that has become a hook goes by the rules for hooks, and the
 * reverse. */
void hooks_claim_entries(Sync *sync);
/* Reads the objects of hooks that are no longer rendered, so that hooks_hold knows. */
bool hooks_examine_leftovers(Sync *sync, Err *err);
/* The same, and takes those of Helm out of the inventory. Before anything is pruned. */
Gate hooks_orphan_leftovers(Sync *sync);
