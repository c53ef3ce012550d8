/* The inside of a Sync, shared by the engine's files. One task at a time may step or preview the
 * Syncs of one Inventory. */
#pragma once

#include "base/squeeze.h"
#include "kube/apply_body.h"
#include "manifest/redact.h"
#include "sync/plan.h"
#include "sync/store.h"
#include "sync/sync.h"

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

/* One object of the render. */
typedef struct Item {
    ObjectId *id;
    const Resource *resource; /* at the rendered version; NULL for an observer */
    char *place;
    char *body; /* or, while its Sync rests, the next; read it with item_body */
    Squeezed *resting_body;
    Digest hash;
    WaveRule rule;
    Phase phase;
    size_t position;        /* in the render */
    const struct Item *crd; /* the one in this render that defines its kind */
    Track *track;           /* NULL until its kind is served */
    Explanation *explanation;
    Millis written_at; /* steady clock */
    Millis repaired_at;
    unsigned repairs;
    int32_t floor, first_replicas; /* if floored */
    uint64_t autoscaler_checked;   /* the version at which `autoscaled` was found */
    bool floored, autoscaled;
    bool keeps_count; /* if it is made again, it gets the replicas that it last had */
    bool is_hook, shared_crd, expires, may_replace, has_replicas;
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
    Wave *waves;
    size_t wave_count;
    Hook *hooks; /* in the order of running */
    size_t hook_count;
    Item *active_hook;
    json_t *lifecycle; /* of a removal, until its hooks are prepared */
    bool hooks_prepared;
    Digest id;
    char *revision, *namespace;
    json_t *schedule;
    Millis repair_due; /* when the host may allow a repair that it has held back */
    Bundle *unstored;  /* until the inventory is known to hold it */
    Buf packed_bundle; /* the same, once the record names it */
    Redactor redactor;

    Map tracks; /* by "group/kind/namespace" */
    Listener listener;
    Task *explainer;
    Item *explaining;
    Watch *inventory_watch;
    Map unseen; /* while the guards look: LiveObjects of strays that no track holds */
    Map spared; /* keys of the orphans that were looked at and kept */

    bool keeps_counts, restart, begun, overtaken, previewing;
    bool failure_settled; /* the run has failed, and its hooks for that are done */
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

World sync_world(const Sync *sync);

/* item.c */
/* Gives the item its body and hash. */
void item_seal(Item *item, const json_t *object, const char *place);
void item_clear(Item *item);
/* NULL for an observer's. It lasts until the step has ended. */
const char *item_body(const Item *item);
/* Its body as a tree. */
json_t *item_object(const Item *item);

/* prepare.c */
bool prepare_delete_hooks(Sync *sync, Err *err);

/* observe.c */
/* Loads the inventory, and has a current view of every kind in it and in the render. */
bool observe_all(Sync *sync, Err *err);
bool observe_span(Sync *sync, Span span, Err *err);
/* Starts the watches that only a wait needs; by one, a command learns that it was replaced. */
void observe_while_waiting(Sync *sync);
void observe_begin(Sync *sync);
void observe_end(Sync *sync);
void drop_tracks(Sync *sync);
const LiveObject *item_live(const Item *item);
ObjectState item_state(const Sync *sync, const Item *item);
Track *entry_track(const Sync *sync, const Entry *entry);

/* checks.c: each gives Go or Stop, and writes nothing. */
Gate check_ownership(Sync *sync, Span span);
Gate check_pruning(const Sync *sync);
/* All that must hold before the first write. *missing gets the namespaces that we must make. */
Gate check_before_begin(Sync *sync, StrList *missing);
/* Not rendered, or all of them for a removal. */
bool is_stray(const Sync *sync, const Entry *entry);

/* apply.c */
/* name is NULL for a POST. The caller frees it. */
char *item_write_path(const Item *item, const char *name, bool dry_run);
/* For a write whose reply was lost: whether it created object. */
bool made_by_us_since(const json_t *object, Millis since);
/* Writes the item and notes the result in its entry, which must exist. */
bool apply_item(Sync *sync, Item *item, Err *err);
/* Notes that object is the result of writing the item. */
bool item_written(Sync *sync, Item *item, const json_t *object, bool created, Err *err);
/* The object as the server would store it. *replaces is set if that takes a replacement. */
json_t *apply_dry_run(Sync *sync, const Item *item, bool *replaces, Err *err);

/* replace.c */
/* *err holds the server's refusal of the item. Succeeds if that calls for a replacement, the new
 * object would be accepted, and the old one is gone or, in a dry run, could go. */
bool replace_old_object(Sync *sync, const Item *item, bool dry_run, Err *err);

/* replicas.c */
/* Notes the counts that are live, and finds out who scales those that are under their floor. */
bool replicas_observe(Sync *sync, Err *err);
void replicas_note(Sync *sync, Entry *entry, const LiveObject *live);
bool item_is_under_floor(const Item *item, const LiveObject *live);
int32_t replicas_to_create(const Item *item, const Entry *entry);
/* Brings *object up to its floor, unless an autoscaler looks after it. */
bool replicas_raise(Sync *sync, Item *item, json_t **object, Err *err);

/* begin.c */
/* A command that finds its own render complete and untouched has nothing to begin. */
bool nothing_to_begin(Sync *sync);
/* Whether a command has nothing to do but correct drift in its own render. */
bool would_only_repair(const Sync *sync);
/* Whether we or another tool have deployed this before, as far as that matters to a hook. */
bool find_earlier_install(Sync *sync, bool *installed, Err *err);
Gate begin_run(Sync *sync);
/* Has the record name our bundle, unless it holds one that gives the same objects. */
void name_bundle(Sync *sync);
/* Stores the record, and our bundle with it, and takes the lock. */
bool sync_lock(Sync *sync, Err *err);
Gate rolled_back_gate(const Sync *sync);

/* course.c */
Gate advance_apply(Sync *sync);
Gate advance_removal(Sync *sync);
Gate failed_run_gate(const Run *run);

/* waves.c */
Entry *entry_prepare(Sync *sync, Item *item);
Gate run_waves(Sync *sync);

/* prune.c */
/* Strays in the order of deletion. The caller frees the array. */
Entry **strays_in_order(const Sync *sync, size_t *count);

typedef enum { PRUNE_CONTENTS, /* not yet Namespaces and CRDs */ PRUNE_ALL } PruneScope;

Gate run_prune(Sync *sync, PruneScope scope);

/* assess.c */
Verdict item_verdict(const Sync *sync, const Item *item);
/* The least healthy of span, with its cause, which is looked up in the background when due. */
SyncHealth span_health(Sync *sync, Span span);

/* explain.c */
/* Looks up why the item is not healthy, and fills in its explanation. */
void explain_item(Sync *sync, Item *item);
void explanation_free(Explanation *explanation);
