/* The engine's decisions about one object. No I/O and no clock. */
#pragma once

#include "sync/object/live.h"
#include "sync/plan/policy.h"
#include "sync/store/record.h"

typedef enum {
    STATE_SYNCED,
    STATE_PENDING,     /* the render has not been applied in this form */
    STATE_DRIFTED,     /* it was, and someone has changed it */
    STATE_MISSING,     /* it was, and someone has deleted it */
    STATE_TERMINATING, /* it has to be gone before it can be made again */
} ObjectState;

/* entry and live are NULL where there is none. */
ObjectState decide_state(const Digest *hash, const Entry *entry, const LiveObject *live);

typedef enum {
    FATE_DELETE,
    FATE_TERMINATING, /* it is on its way out */
    FATE_GONE,
    FATE_FOREIGN, /* not ours any more: forget it, and leave it */
    FATE_KEEP,
    FATE_UNKNOWN, /* its API does not answer */
} Fate;

/* What becomes of an inventory's object that is to go. *why is set for FATE_FOREIGN and FATE_KEEP.
 */
Fate decide_fate(const Entry *entry, const LiveObject *live, const Digest *owner,
                 const SyncPolicy *policy, const char **why);

/* Negative if a is deleted before b, and 0 if they go together: by falling wave and phase, custom
 * resources before the workloads that may have to finalize them, Namespaces and CRDs last. */
int deletion_order(const Entry *a, const Entry *b);
