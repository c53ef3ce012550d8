/* What a Sync and its host tell each other. */
#pragma once

#include "base/json.h"
#include "gate/gate.h"
#include "sync/object/identity.h"

typedef struct Sync Sync;

typedef enum {
    CHANGE_CREATED,
    CHANGE_UPDATED,
    CHANGE_ADOPTED,
    CHANGE_REPAIRED, /* drift was corrected */
    CHANGE_DELETED,
    CHANGE_KEPT,         /* it would have been deleted; the note says why it was not */
    CHANGE_WAVE_STARTED, /* object is NULL */
    CHANGE_WARNING,      /* object may be NULL */
    CHANGE_HOOK_RAN,
    CHANGE_OVERRIDE, /* it began without asking for a window; object is NULL */
} ChangeType;

/* "created", "updated", ... */
const char *change_name(ChangeType type);

typedef struct {
    ChangeType type;
    const char *object; /* "Deployment shop/web" */
    int32_t wave;
    const char *note;   /* "" if none */
    bool of_hook;       /* the object is one that a hook made */
    const ObjectId *id; /* of the object */
} Change;

typedef enum {
    ACT_BEGIN,    /* the first write of a sync */
    ACT_RETRY,    /* another try at one that failed */
    ACT_WAVE,     /* the start of a wave or a hook */
    ACT_CONTINUE, /* a write in a wave that has started */
    ACT_REPAIR,   /* a write in a wave, or a sync, that was complete */
    ACT_PRUNE,
    ACT_PRUNE_LATE, /* after ACT_PRUNE: of what a complete sync had to leave, as it was in use */
} SyncAct;

typedef enum { CLAIM_UNKNOWN, CLAIM_RENDERS, CLAIM_DROPPED } Claim;

/* All callbacks are optional, and none may wait or call back into the Sync. */
typedef struct {
    void *context;
    /* Something changed that the next step would want to see. */
    void (*wake)(void *context);
    void (*changed)(void *context, const Change *change);
    /* The host's own gates. Asked only when there is something to write. */
    Gate (*permit)(void *context, SyncAct act);
    /* Whether the newest render of another Release ("namespace/name") has that object. */
    Claim (*claim)(void *context, const char *release, const char *key);
    /* The name of another Release whose newest render has that object, or NULL. */
    const char *(*wanted_by)(void *context, const char *key);
} SyncHost;

/* Among the Syncs whose host has a wanted_by: the host's context of one that has that object, and
 * counts. */
typedef bool HolderTest(void *context, void *host_context, const Sync *sync);
void *sync_find_holder(const char *key, HolderTest *counts, void *context);

/* Whether the inventory's last sync is of this very render, and no restart is owed. */
bool sync_is_recorded(const Sync *sync);
/* Between steps: makes it small, for a host that keeps thousands. */
void sync_rest(Sync *sync);

/* Their notes, or NULL. */
const json_t *sync_lookups(const Sync *sync);
bool sync_has_lookups(const Sync *sync);
/* Reads again what its chart looked up. Also true if that fails, which a render then reports. */
bool sync_lookups_changed(Sync *sync);
/* No I/O. Whether the last step found that its chart's render is out of date. */
bool sync_needs_new_render(const Sync *sync);
