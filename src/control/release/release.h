/* The controller's view of one Release. A reconcile observes facts (observe.c), lets gate/release
 * decide, and acts. What a decision depends on is in `state`, which is stored; the rest is a cache.
 * Each part is written only by the files that its comment names. */
#pragma once

#include "control/cluster/connection.h"
#include "control/runtime/publish.h"
#include "control/stream/stream.h"
#include "gate/release/state.h"
#include "manifest/redact.h"
#include "sync/history.h"

typedef struct Release Release;

/* spec.c, from the watch, on every replica. */
typedef struct {
    int64_t generation;
    Reference cluster, source;
    const SourceKind *source_kind;
    WaveRule wave;
    bool paused, follows_nested;
    Millis created_at, deleted_at;
    char *sync_request;
    char *fleet_key, *fleet_uid; /* of its owner, if that is a Fleet */
    char *fleet_label;           /* outlasts the owner; a very long name has none */
    Digest fleet_spec;
    json_t *depends_on, *labels; /* these three are read by dependencies.c */
    char *deployer;              /* the Release that has it among its objects */
    char *approver;              /* of the last approval in its stage */
} ReleaseSpec;

/* freshness.c and readers.c. Its render is out of date while changes_seen is behind changes. */
typedef struct {
    uint64_t changes, changes_seen;
    uint64_t values_changed_at; /* the last of the changes that was a write to one of the holders */
    StrList holders;            /* the ConfigMaps and Secrets that it has read */
    Millis changed_at;          /* steady clock */
    uint64_t ticket;            /* the listing that it waits for */
    uint64_t listing_after;     /* the last ticket there was when wants_listing was set */
    Digest context;             /* as context.c last saw it */
    bool wants_listing;
    bool source_failed, source_was_down;
    bool is_reading; /* a reconcile is at its source */
} Freshness;

typedef enum {
    RENDER_FINAL,
    RENDER_EARLY,      /* before its turn, so it may lack APIs or values that others deploy */
    RENDER_LACKS_KIND, /* likewise, and it failed for want of one */
} RenderTiming;

/* render.c, attempt.c and outage.c. The last one that was tried. */
typedef struct {
    Digest inputs, fingerprinted;
    Digest content; /* of the last good one; the same for a chart's other random values */
    char *revision, *revision_id;
    json_t *schedule; /* of the last good one: null for none; NULL before the first */
    RenderTiming timing;
    Gate *failure;
    unsigned failures;
    Millis due; /* when values and lookups are read again; 0 is at once */
} LastRender;

/* basis.c and sift.c. What the last good render was made from. */
typedef struct Basis {
    Digest settings; /* of all but the files */
    Digest inputs;   /* LastRender.inputs, for as long as that render is the last */
    char *known_as;  /* the revision's id that went into those */
    char *selector;
    char *id, *label; /* the last revision that was found to give the same render */
    uint64_t sift;    /* of the source, if that has found it */
    bool is_ahead;    /* of the Release's own account of its revision */
    size_t reads_len;
    char reads[]; /* as checkout_reads gives them */
} Basis;

/* neighbours.c */
typedef enum {
    AMONG_ALL,
    AMONG_UNAPPLIED,
    AMONG_UNHEALTHY,
    AMONG_DELETING,
    AMONG_UNRENDERED,
    ROSTERS
} Roster;
typedef struct {
    struct ClusterWave *wave;
    LIST_ENTRY(Release) links[ROSTERS];
} Standing;

/* link.c */
typedef struct {
    char *user; /* whom its requests are made as; NULL for the controller */
    Connection *connection;
    SlotRequest slot;
    Target *target;
    Inventory *inventory;
    bool has_read_status, has_read_history; /* into `state` */
} Link;

/* runs.c and step.c */
typedef struct {
    Sync *current;  /* the last that began; it corrects drift while the next cannot start */
    Sync *next;     /* a newer render or a pin that has not begun */
    Sync *rollback; /* one that has not begun */
    Sync *removal;
    char *pinned;           /* the renderRef that it is held at; "" if that is not stored */
    char *rollback_request; /* that `rollback` was made for; NULL if it is automatic */
    int64_t removal_generation;
    bool resumed; /* `current` has been looked for in the history */
    struct Step *step;
} Runs;

/* summary.c. What other Releases and its Fleet need to know. */
typedef struct {
    bool applied, assessed, healthy, removed;
    bool barred; /* from its Cluster */
    bool awaits_approval;
    Millis applied_at;
    Millis unrenderable_since; /* it is held, or its render fails; otherwise 0 */
    /* Steady clock, or 0. Until then, Releases that its new render has may be unknown here. */
    Millis placing_until;
    char *trouble;
    Membership membership; /* MEMBER_UNKNOWN until it has been reconciled */
    uint64_t changes;      /* of the Release, when that was found */
    Map followers;         /* the keys of those to wake when it next changes */
} Summary;

/* How far this reconcile has come with spec.updates. */
typedef enum {
    UPDATES_UNREAD, /* the status stays as it is */
    UPDATES_PLACED,
    UPDATES_LEFT, /* the field is gone, and the declared version would be a downgrade */
    UPDATES_OFF,
} UpdatesPhase;

/* updates.c and updates_status.c */
typedef struct {
    StreamUser stream; /* from the watch, on every replica */
    UpdatesPhase phase;
    Walk walk;
    double wariness;
    char *chosen;     /* the version that is rendered */
    json_t *selector; /* of that version; NULL for the spec's own */
    Gate *answer;     /* the last decision; NULL while its stream has yet to be read */
    char *available;  /* the version that this holds back */
    Millis opens_at;
} Updates;

typedef enum { PROGRESS_DEPLOYED, PROGRESS_WAITING, PROGRESS_FAILED } Progress;

/* progress.c, from the watch, on every replica. What its status says of a commit. */
typedef struct {
    Digest content;
    char commit[65];
    Progress progress;
    bool is_cut_off, waits_for_others;
    char cause[]; /* fit for a public page */
} Told;

/* metrics.c. The reasons are constants. */
typedef struct {
    const char *reason;        /* NULL until it has been reconciled */
    const char *not_ready_for; /* NULL if it is Ready */
    bool is_held;
    Millis counted_at, not_ready_since; /* steady clock */
    Millis watched_since, applied_at;
} Measure;

/* status.c and events.c. Times are of the steady clock. */
typedef struct {
    json_t *notes; /* events that the steps have given rise to */
    Millis written_at;
    Millis same_render_at; /* when a revision that changes nothing came; 0 once that is published */
} Outbox;

struct Release {
    Managed managed;
    ReleaseState state;
    ReleaseSpec spec;
    Freshness freshness;
    LastRender render;
    Basis *basis; /* NULL if its render may depend on anything */
    Standing standing;
    Link link;
    Runs runs;
    Summary summary;
    Updates updates;
    Told *told; /* NULL unless its source reports commit statuses */
    Measure measure;
    Outbox outbox;
    int64_t fleet_generation; /* the last that its Fleet found to be what it wants */
};

/* What a plan supposes of the cluster, beyond convoy's own kinds. */
typedef struct {
    /* ConfigMaps and Secrets by "KIND/NAMESPACE/NAME": {maker, object?, isHidden?}. */
    const json_t *holders;
    const Redactor *secrets; /* that stand in those, or in the specs of Releases */
    const json_t *used;      /* set to the last of the holders that a render has read */
} Supposed;

/* One reconcile. */
typedef struct {
    Release *release;
    json_t *object;
    SyncPolicy policy;
    Millis interval;
    const char *invalid; /* why those two could not be read */
    bool rerender;       /* a preview's flag */
    bool barred;         /* its Cluster does not allow its namespace */
    Supposed *supposed;  /* only in a plan */
    json_t *waits;       /* by reason: what is waited for, and until when */
} Pass;

/* One step of one sync. */
typedef struct Step {
    Pass *pass;
    Sync *sync;
    const Gate *newest; /* why a newer render has not begun; NULL if there is none */
    RequestOptions request;
    bool has_changed_objects;
    bool claim_undecided; /* it met an owner that has yet to render */
    bool done;
    Signal stepped;
} Step;

typedef enum {
    NEWS_SUMMARY,
    NEWS_SPEC,   /* or it has come or gone */
    NEWS_INPUTS, /* it renders something new */
    NEWS_VALUES, /* it has read Helm values that its siblings, which poll them, may not have seen */
} MemberNews;

/* What Releases need of Fleets, which fill this in. None of it waits. */
typedef struct {
    void (*hear)(const Release *release, MemberNews news);
    /* Sets facts->fleet, and the pause unless there is one already. */
    void (*observe)(const Release *release, ReleaseFacts *facts);
    /* If the gate is one of the Fleet's, the Release is woken when its answer changes. */
    void (*subscribe)(const Release *release, const Gate *gate);
    /* Go once its earlier stages have had that version; Stop if too many of its Fleet failed on it.
     * Otherwise *awaited is the Release that it is woken by. has_failures: any Release may have. */
    Gate (*version_gate)(Release *release, const char *version, bool has_failures,
                         const Release **awaited);
} FleetLink;

/* Reconciler.shared */
typedef struct {
    size_t ordered;          /* those outside cluster wave 0 */
    Map neighbours;          /* neighbours.c: by the key of a Cluster */
    struct Backlog *backlog; /* backlog.c */
    struct event *rest_timer;
    size_t dependents; /* those with spec.dependsOn */
    json_t *awaited;   /* by DependencyView.absent: the keys of those that wait for it */
    json_t *readers;   /* readers.c: by ConfigMap or Secret, the keys of those that have read it */
    KindListener rule_sets, local_rule_sets, values;
    FleetLink fleets;
} Releases;

extern const KindOps release_ops;

static inline Releases *releases_of(const Release *release)
{
    return release->managed.reconciler->shared;
}

static inline Sync *release_newest(const Release *release)
{
    return release->runs.next ?: release->runs.current;
}

/* spec.c */
WaveRule wave_rule_of(const json_t *object);
void release_changed(Managed *managed, const json_t *object);
void release_spec_clear(ReleaseSpec *spec);
/* Fills in the policy and the interval. Clear the pass whatever the result. */
bool pass_read_settings(Pass *pass, const Controller *controller, Err *err);
void pass_clear(Pass *pass);

/* link.c */
/* Opens its inventory on that connection, as its account, unless it is open so already, and reads
 * its stored state. */
void release_open(Release *release, const json_t *object, Connection *connection);
void release_close(Release *release);

/* observe.c */
/* *why is Go unless it is blocked. */
ReleasePhase release_find_phase(Pass *pass, Gate *why);
/* Decides on the move. It subscribes to what a closed gate waits for, and takes a slot for a sync.
 */
Gate release_ask(Pass *pass, Move move);
bool release_is_paused(const Pass *pass);
void pass_note_wait(Pass *pass, const char *reason, ObjectRef awaited, Millis until);
/* The schedule of its fleet.yaml, or NULL. */
const json_t *release_content_schedule(const Pass *pass);

/* freshness.c */
void releases_open(Reconciler *kind);
void release_notice(Managed *managed, const Managed *referent, Notice notice);
bool release_is_out_of_date(const Release *release);
void release_note_change(Release *release);
/* Likewise, and its next render needs a listing that begins after now. */
void release_want_listing(Release *release);
/* The present listing is new enough, whatever has changed. */
void release_trust_listing(Release *release);
/* The first `changes` changes have been rendered, or passed over. */
void release_settle(Release *release, uint64_t changes);
Source *release_source(const Release *release);
/* For the message of its status, which then has to be written again when that changes. */
void release_note_source_state(Release *release);
/* Go once the source has a listing that is new enough. */
Gate release_source_gate(Pass *pass);

/* readers.c */
/* Before it reads that ConfigMap or Secret. */
void readers_add(Release *release, const Connection *connection, const char *kind,
                 const char *namespace, const char *name);
void readers_remove(Release *release);
/* writer has written or deleted that object. */
void readers_tell(const Release *writer, const ObjectId *id);

/* render.c */
/* Go: release_newest is of the newest revision. */
Gate release_render(Pass *pass);
/* Whether a step has found that its newest render is out of date. */
bool release_needs_new_render(const Release *release);
/* For Releases.rest_timer, which goes off when none has rendered for a while. */
struct event *renders_new_rest_timer(void);
/* Its next reconcile renders, even if the inputs are the same. */
void release_forget_render(Release *release);
/* Likewise, and no render is coming for what has changed so far. */
void release_give_up_render(Release *release);
/* A pin takes the place of the render. sync is NULL if it is not stored. */
void release_render_from_history(Release *release, const Sync *sync);
void release_render_clear(LastRender *render);

/* basis.c */
void basis_free(Basis **slot);
/* Whether it has one, and that is of the last render that was tried. */
bool basis_is_current(const Release *release);
/* Shows the newest revision that is known to give its render. */
void release_catch_up(Release *release);

/* sift.c. A SourceSet.sift: finds the Releases that a new listing leaves as they are. */
void releases_sift(Source *source, const Remote *remote, const Listing *listing);
/* While the source tells of that listing. If true, the Release has nothing to do but to say so. */
bool release_is_left_alone(Release *release, const Source *source);

/* backlog.c. Wakes it some time after the commits have paused, and only a few Releases at once. */
void release_wake_later(Release *release);
void backlog_free(struct Backlog *backlog);

/* outage.c */
/* Binds an open request to the present revision while the cluster cannot be rendered for, so that
 * it does not pass to a later one. Gives the wall time at which to try again, or NEVER. */
Millis release_bind_request(Pass *pass);
/* False if it is the same as last time, or cannot be had. *due is when to ask again. */
bool release_fingerprint(Pass *pass, Fingerprint *out, Millis *due);

/* content.c */
/* Whether its render depends on ConfigMaps or Secrets. */
bool release_reads_values(const json_t *object);
/* Borrows from object. */
Content release_content(const json_t *object);

/* runs.c */
/* Takes over sync, which may be NULL. */
void release_set_next(Release *release, Sync *sync);
/* Takes the place of release_render while the Release has a pin. */
Gate release_pin(Pass *pass);
void release_unpin(Release *release);
/* Steps its syncs. newest says why there is no newer render, or is Go. */
Gate release_drive(Pass *pass, Gate newest);
Gate release_remove(Pass *pass);
/* All but the removal. */
void release_drop_syncs(Release *release);

/* step.c */
/* Afterwards `next` or `rollback` is the current sync, if it has begun. */
Gate release_step(Pass *pass, Sync *sync, const Gate *newest);
SyncHost release_host(Release *release);

/* neighbours.c. The Releases of each Cluster by cluster wave, on rosters that may hold more than
 * their names say: whoever reads one strikes off those that no longer belong. */
typedef struct ClusterWave {
    LIST_ENTRY(ClusterWave) link; /* the lowest first */
    struct Neighbours *cluster;
    int32_t number;
    LIST_HEAD(, Release) rosters[ROSTERS];
} ClusterWave;

typedef struct Neighbours {
    char *key;
    LIST_HEAD(, ClusterWave) waves;
} Neighbours;

/* After any change to its spec, and any that could make another Release wait for it. */
void neighbours_enlist(Release *release);
void neighbours_leave(Release *release);
typedef enum { ROSTER_STRIKE, ROSTER_PASS, ROSTER_FOUND } RosterVerdict;
typedef RosterVerdict RosterTest(const Release *asker, const Release *other);
const Release *roster_find(ClusterWave *wave, Roster roster, RosterTest *test,
                           const Release *asker);

/* peers.c */
/* A Release that may not use the Cluster has no say in its order. */
bool peers_share_order(const Release *release, const Release *other);
/* Another tenant must not hold up a prune, keep an object alive or read a status. */
bool peers_same_tenant(const Release *a, const Release *b);
/* Sets the facts about other Releases that the move needs. The caller frees the predecessors. */
void peers_observe(const Release *release, ReleaseFacts *facts);

/* handover.c */
/* Sets the Release, if any, that its pruning has to wait for. */
void handover_observe(const Release *release, ReleaseFacts *facts);
Claim handover_claim(void *release, const char *other, const char *key);
const char *handover_wanted_by(void *release, const char *key);

/* summary.c */
typedef struct {
    ConditionStatus status;
    const char *reason;
    char message[MESSAGE_SIZE];
} Condition;

/* Adds to the message of applied if an outage of the Release holds its Fleet. */
void summary_update(const Pass *pass, const Gate *gate, Condition *applied,
                    const Condition *healthy);
/* What is applied is no longer of its newest render. */
void summary_withdraw(Release *release);
/* It has a new render, and will now step it. */
void summary_begin_placing(Release *release);
/* After a reconcile. Gives the wall time at which to call it again, or NEVER. */
Millis summary_end_placing(Release *release);
void summary_take_slot(Release *release);
/* One pass may be held by several Releases, and any of them can be the one that lets it go. */
void summary_follow(Release *leader, const Release *follower);
/* Wakes its followers and its Fleet. */
void summary_announce(Release *release);
void summary_note_removed(Release *release);
void summary_clear(Release *release);
/* A Healthy condition is False for a suspended object too, which is no failure. */
bool condition_is_failure(const Condition *healthy);

/* updates.c */
/* Finds where it stands, and selects that version or its target. Go, or why nothing is rendered. */
Gate release_updates_place(Release *release, const json_t *object);
/* Takes in the syncs that have begun since. */
void release_updates_follow(Release *release);
/* Decides on its next step, and has it rendered again if that is another version. */
void release_updates_choose(const Pass *pass);
/* Whether that step is still on offer, just before its sync begins. */
void release_updates_observe(const Pass *pass, ReleaseFacts *facts);
/* What listing_resolve takes: the spec's, with the version that its updates have come to. */
json_t *release_selector(const Release *release, const json_t *object);

/* For a plan, after release_updates_place. Supposes that it stays healthy, and selects the first
 * version that it would take from `at` on. Gives all of them as [{version, offeredAt}], and in *end
 * why it goes no further. */
json_t *release_updates_foresee(const Pass *pass, Millis at, Gate *end) NEVER_NULL;

/* updates_status.c */
void release_updates_seen(Managed *managed, const json_t *object);
void release_updates_note_health(Release *release, bool healthy, bool unhealthy);
/* When an edge opens, or NEVER. */
Millis release_updates_due(const Release *release);
/* ready: nothing else is waited for. */
void release_updates_add_status(Release *release, const json_t *object, bool ready, json_t *status);
void release_updates_clear(Updates *updates);

/* progress.c */
/* Whether a person has approved the content of its newest render for its stage. */
bool release_is_approved(const Release *release, const json_t *object);
/* Adds content, approval and syncTime to a status that has its conditions. */
void release_add_progress(const Pass *pass, json_t *status);
void release_read_progress(Release *release, const json_t *object);
/* Whether its status has yet to tell of what its source offers. */
bool release_has_untold_content(const Release *release);
/* Whether the status in pass is the first to show the last sync as done. */
bool release_has_just_finished(const Pass *pass, const json_t *before);

/* status.c. Gives the wall time at which to look again. */
Millis release_publish(const Pass *pass, const Gate *gate);
/* Whether there are so many Releases that their statuses get in each other's way. */
bool releases_are_a_crowd(const Release *release);
/* Its newest revision renders to what is deployed. */
void release_note_same_render(Release *release);

/* events.c */
/* For a status that has just replaced `before`. */
void release_announce(const Pass *pass, const json_t *before);
void release_note(Release *release, const Change *change);
void release_flush_notes(const Pass *pass);
bool reason_changes(const json_t *before, const json_t *after, const char *type);

/* metrics.c. reason is that of its Applied condition. */
void release_measure(Release *release, const char *reason, bool applied, const char *not_ready_for);
void release_stop_measuring(Release *release);
void release_count_render(void);
void release_measure_change(const Change *change);
void releases_collect(const Controller *controller);
