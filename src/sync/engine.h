/* The inside of a Sync, shared by the engine's files. One task at a time may step or preview the
 * Syncs of one Inventory. */
#pragma once

#include "manifest/redact.h"
#include "sync/decide.h"
#include "sync/store.h"

/* Why an object is not healthy, as last looked up. */
typedef struct {
    char *text;
    uint64_t excused_version; /* at this version it only waits for its first consumer */
    unsigned lookups;
    Millis due;
} Explanation;

/* One object of the render. */
typedef struct Item {
    ObjectId *id;
    const Resource *resource; /* at the rendered version; NULL for an observer */
    char *body, *place;
    Digest hash;
    WaveRule rule;
    Phase phase;
    size_t position;        /* in the render */
    const struct Item *crd; /* the one in this render that defines its kind */
    Track *track;           /* NULL until its kind is served */
    Explanation *explanation;
    Millis repaired_at;
    unsigned repairs;
    bool shared_crd, expires, may_replace, has_replicas;
    bool borrowed;  /* a shared CRD that another Release looks after */
    bool repairing; /* its next write corrects drift */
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

typedef enum { SYNC_APPLY, SYNC_REMOVE, SYNC_OBSERVE } SyncPurpose;

struct Sync {
    SyncPurpose purpose;
    Inventory *inventory;
    SyncPolicy policy;
    SyncHost host;

    Span all; /* in the order of applying */
    Map items_by_key;
    Wave *waves;
    size_t wave_count;
    Digest id;
    char *revision, *namespace;
    Bundle *unstored;   /* until the inventory is known to hold it */
    Buf packed_bundle;  /* the same, once the record names it */
    BlobRef superseded; /* the stored render that it replaces */
    Redactor redactor;

    Map tracks; /* by "group/kind/namespace" */
    Listener listener;
    Task *explainer;
    Item *explaining;
    Watch *inventory_watch;
    Map spared; /* keys of the orphans that were looked at and kept */

    bool restart, begun, overtaken, previewing;
    unsigned failures;
    Gate *failure; /* the answer until its look_again, after a write was refused */
};

/* sync.c */
Sync *sync_alloc(SyncPurpose purpose, Inventory *inventory, const SyncPolicy *policy,
                 const SyncHost *host);
/* Sorts the items, and groups them into waves. */
void sync_arrange(Sync *sync);
void sync_wake(const Sync *sync);
void sync_tell(const Sync *sync, ChangeType type, const ObjectId *id, int32_t wave,
               const char *note);
Gate sync_permit(const Sync *sync, SyncAct act);
/* The gate for a failed request. */
Gate sync_failed(Sync *sync, const char *reason, const Err *err);
Record *sync_record(const Sync *sync);
Kube *sync_kube(const Sync *sync);
/* Whether the recorded sync is of this render. */
bool sync_matches_record(const Sync *sync);
bool sync_has_health_gate(const Sync *sync);

/* observe.c */
/* Loads the inventory, and has a current view of every kind in it and in the render. */
bool observe_all(Sync *sync, Err *err);
bool observe_span(Sync *sync, Span span, Err *err);
/* Lets a waiting command learn that another sync has replaced it. */
void observe_inventory(Sync *sync);
void observe_begin(Sync *sync);
void observe_end(Sync *sync);
const LiveObject *item_live(const Item *item);
ObjectState item_state(const Sync *sync, const Item *item);
Track *entry_track(const Sync *sync, const Entry *entry);

/* checks.c: each gives Go or Stop, and writes nothing. */
Gate check_ownership(Sync *sync, Span span);
/* All that must hold before the first write. *missing gets the namespaces that we must make. */
Gate check_before_begin(Sync *sync, StrList *missing);
/* Not rendered, or all of them for a removal. */
bool is_stray(const Sync *sync, const Entry *entry);

/* apply.c */
/* Writes the item and notes the result in its entry, which must exist. */
bool apply_item(Sync *sync, Item *item, Err *err);
/* The object as the server would store it. *replaces is set if that takes a replacement. */
json_t *apply_dry_run(Sync *sync, const Item *item, bool *replaces, Err *err);

/* step.c */
/* Stores the record and takes the lock. */
bool sync_lock(Sync *sync, Err *err);

/* waves.c */
Entry *entry_prepare(Sync *sync, Item *item);
Gate run_waves(Sync *sync);

/* prune.c */
/* Strays in the order of deletion. The caller frees the array. */
Entry **strays_in_order(const Sync *sync, size_t *count);
Gate run_prune(Sync *sync);

/* assess.c */
Verdict item_verdict(const Sync *sync, const Item *item);
/* The least healthy of span, with its cause, which is looked up in the background when due. */
SyncHealth span_health(Sync *sync, Span span);

/* explain.c */
/* Looks up why the item is not healthy, and fills in its explanation. */
void explain_item(Sync *sync, Item *item);
void explanation_free(Explanation *explanation);
