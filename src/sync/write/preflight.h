/* Asks the API server, before a sync's first write, whether it will refuse a later one. */
#pragma once

#include "sync/state/engine.h"

/* Go, or the Stop that the sync would have ended in half-way. Writes nothing. */
Gate preflight(Sync *sync);

/* preflight_excuse.c: no I/O. */

/* What the sync does before it comes to the object that was refused. */
typedef struct {
    const ObjectId *const *written;
    size_t count;
    bool hook_may_delete;   /* a hook runs that may have the right to delete objects of that kind */
    bool may_change_schema; /* a workload starts that may have the right to change CRDs */
    bool is_hook;           /* the object is a hook's, so an earlier run's may make room */
} Before;

/* Whether a dry run's refusal may be gone by the time that the object is written. */
bool refusal_may_pass(const ObjectId *id, const Err *refusal, const Before *before);
/* Whether a Role or ClusterRole grants that verb on that resource. */
bool role_grants(const json_t *role, const char *plural, const char *verb);
