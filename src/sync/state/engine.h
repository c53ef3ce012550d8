/* The inside of a Sync, shared by the engine's files. One task at a time may step or preview the
 * Syncs of one Inventory. */
#pragma once

#include "base/squeeze.h"
#include "kube/apply_body.h"
#include "manifest/redact.h"
#include "sync/plan/plan.h"
#include "sync/state/host.h"
#include "sync/state/repairs.h"
#include "sync/store/store.h"

/* Why an object is not healthy, as last looked up. */
typedef struct {
    char *text;
    uint64_t excused_version; /* at this version it only waits for its first consumer */
    unsigned lookups;
    bool began_final, of_final; /* the last lookup to begin, and to end, was of a final verdict */
    bool has_log;
    bool has_turn; /* `due` is its turn among the cluster's lookups */
    Millis due;
} Explanation;

/* What write/ignored.h has last found out about an object. */
typedef struct {
    Digest rules, fields; /* all rules, and its fingerprint */
    uint64_t version;
    Millis at;                /* of the last dry run, or 0 */
    bool deviates, in_atomic; /* the body got live values; see keep_ignored */
} Ignoring;

typedef enum {
    AUTOSCALER_NONE,
    AUTOSCALER_UNKNOWN, /* this account may not list them */
    AUTOSCALER_FROM_ONE,
    AUTOSCALER_FROM_ZERO, /* it also scales to 0 and back, as KEDA does */
} Autoscaler;

/* One object of the render. */
typedef struct Item {
    ObjectId *id;
    const Resource *resource; /* at the rendered version; NULL for an observer */
    char *position;
    char *body; /* or, while its Sync rests, the next; read it with item_body */
    Squeezed *resting_body;
    Digest hash;
    WaveRule rule;
    Phase phase;
    size_t index;           /* in the render */
    const struct Item *crd; /* the one in this render that defines its kind */
    Track *track;           /* NULL until its kind is served */
    Explanation *explanation;
    Millis written_at;             /* steady clock */
    Repairs *repairs;              /* NULL until it has drifted */
    Ignoring *ignoring;            /* likewise, or until a rule has matched it */
    int32_t floor, first_replicas; /* if floored */
    uint64_t autoscaler_checked;   /* the version at which `autoscaled` was found */
    Millis autoscaler_at;          /* when the next was looked up */
    Autoscaler autoscaler;
    bool floored, autoscaled;
    bool keeps_count; /* if it is made again, it gets the replicas that it last had */
    bool is_hook, shared_crd, expires, may_replace, has_replicas;
    bool borrowed;  /* not ours to own, such as a shared CRD that another Release looks after */
    bool repairing; /* its next write corrects drift */

    /* From annotations. */
    Millis timeout;                      /* for becoming healthy; 0 for none */
    const struct Definition *definition; /* NULL unless its kind is custom, and served */
    KeepRule keep;
    uint8_t predeploy; /* a Predeploy */
    bool is_task;      /* a Pod that runs to an end */
    bool awaits_kind;  /* `resource` is a guess */
    bool ignored, if_absent, allows_drift;
    bool left_unwatched; /* it exists without our label, and is to be left alone */
    bool told_left;
    bool has_status; /* its kind has that subresource */
    bool is_self;    /* it is not ready until this Release is */
} Item;

/* Items that follow each other. */
typedef struct {
    Item *items;
    size_t count;
} Span;

typedef struct {
    WaveRule rule;
    Span span;
} Wave;

typedef struct {
    Item item; /* its body lacks what differs between runs */
    HookRule rule;
    bool generated;       /* its name is only the prefix of those of its runs */
    int64_t time_to_live; /* of a Job, held back until the outcome is stored; negative if none */
} Hook;

typedef enum { SYNC_APPLY, SYNC_REMOVE, SYNC_OBSERVE } SyncPurpose;

struct Sync {
    SyncPurpose purpose;
    RunKind kind;
    bool stored; /* its render comes from the history */
    Inventory *inventory;
    SyncPolicy policy;
    SyncHost host;

    Span all; /* in the order of applying */
    Map items_by_key;
    struct Holding *holdings;
    Wave *waves;
    size_t wave_count;
    Hook *hooks; /* in the order of running */
    size_t hook_count;
    Item *active_hook;
    json_t *lifecycle; /* of a removal, until its hooks are prepared */
    bool hooks_prepared;
    Digest id;
    char *revision, *namespace;
    json_t *commit; /* as in its Bundle */
    json_t *schedule, *namespace_metadata;
    Millis repair_due; /* when the host may allow a repair that it has held back */
    Bundle *unstored;  /* until the inventory is known to hold it */
    Buf packed_bundle; /* the same, once the record names it */
    Redactor redactor;
    struct ChartWatch *chart; /* NULL unless the render is a chart's */

    Map tracks; /* by "group/kind/namespace" */
    Listener listener;
    Task *explainer;
    Item *explaining;
    Watch *inventory_watch;
    Map unseen; /* while the guards look: LiveObjects of strays that no track holds */
    Map spared; /* keys of the orphans that were looked at and kept */

    Map definitions; /* by "group/kind" */
    Millis opened_at;
    bool uses_krane, predeploys, forces_namespace;

    bool keeps_counts, restart, begun, overtaken, previewing;
    bool failure_settled; /* the run has failed, and its hooks for that are done */
    unsigned failures;
    Gate *failure; /* the answer until its look_again, after a write was refused */
};

/* engine.c */
void sync_wake(const Sync *sync);
void sync_tell(const Sync *sync, ChangeType type, const ObjectId *id, int32_t wave,
               const char *note);
Gate sync_permit(const Sync *sync, SyncAct act);
/* The gate for a failed request. */
Gate sync_failed(Sync *sync, const char *reason, const Err *err);
/* Has the record name our bundle, unless it holds one that gives the same objects. */
void name_bundle(Sync *sync);
/* Stores the record, and our bundle with it, and takes the lock. */
bool sync_lock(Sync *sync, Err *err);
void drop_unstored(Sync *sync);
Record *sync_record(const Sync *sync);
Kube *sync_kube(const Sync *sync);
Discovery *sync_discovery(const Sync *sync);
/* Its kind at the preferred version; NULL if that is not served. */
const Resource *sync_resource(const Sync *sync, const ObjectId *id);
bool sync_read(const Sync *sync, const Resource *resource, const ObjectId *id, const char *accept,
               json_t **out, Err *err);
/* Whether the recorded sync is of this render. */
bool sync_matches_record(const Sync *sync);
bool sync_has_health_gate(const Sync *sync);

/* item.c */
/* Gives the item its body and hash. */
void item_seal(Item *item, const json_t *object, const char *position);
void item_clear(Item *item);
void explanation_free(Explanation *explanation);
/* NULL for an observer's. It lasts until the step has ended. */
const char *item_body(const Item *item);
/* Its body as a tree. */
json_t *item_object(const Item *item);
/* kube_get of its object, at the version that it is rendered in. */
bool item_read(const Sync *sync, const Item *item, const char *accept, json_t **out, Err *err);
const LiveObject *item_live(const Item *item);
bool item_is_under_floor(const Item *item, const LiveObject *live);
ObjectState item_state(const Sync *sync, const Item *item);

/* order.c */
/* Refuses duplicates, and resources that come before their CRD. */
bool sync_order_items(Sync *sync, Err *err);
/* Sorts the items, and groups them into waves. */
void sync_arrange(Sync *sync);
/* Works out its id from its items and hooks. */
void sync_identify(Sync *sync);

/* entries.c */
/* In Sync.tracks. The caller frees it. */
char *track_key(const ObjectId *id);
Track *entry_track(const Sync *sync, const Entry *entry);
const LiveObject *entry_live(const Sync *sync, const Entry *entry);
/* The other Release that renders it now, or NULL. */
const char *entry_wanted_by(const Sync *sync, const Entry *entry);
void entry_forget(Sync *sync, Entry *entry);
Entry *entry_prepare(Sync *sync, Item *item);
/* Not rendered, or all of them for a removal. */
bool is_stray(const Sync *sync, const Entry *entry);
/* Strays in the order of deletion. The caller frees the array. */
Entry **strays_in_order(const Sync *sync, size_t *count);
World sync_world(const Sync *sync);

/* hook_list.c */
/* Takes over item, which has no body yet. */
void hooks_add(Sync *sync, Item item, json_t *object, const HookRule *rule, const char *position);
void hooks_sort(Sync *sync);
ObjectId *hook_object_id(const Hook *hook, const HookRecord *record);
Occasion occasion_of(RunKind kind, bool installed);
/* That of the run which this sync would begin. */
RunKind coming_kind(const Sync *sync);
/* For a sync that has yet to begin: whether it will run that hook at that point. */
bool hook_is_due(const Sync *sync, const Hook *hook, HookPoint point);
/* NULL if it has not begun at that point of the current run. */
HookRecord *hook_record(const Sync *sync, const Hook *hook, HookPoint point);
/* Whether the object belongs to a hook of this Sync. */
bool hooks_include(const Sync *sync, const ObjectId *id);
/* Whether an entry that the render lacks is no stray, as it is or was a hook's. */
bool hooks_hold(const Sync *sync, const Entry *entry);
