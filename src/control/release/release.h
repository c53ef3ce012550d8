/* The controller's state for one Release, shared by the release_*.c files. */
#pragma once

#include "control/cluster/connection.h"
#include "control/stream/stream.h"
#include "gate/rollout.h"
#include "manifest/redact.h"
#include "sync/sync.h"

/* Timers run on the steady clock, which does not follow the wall clock when that is set. */
#define LONGEST_SLEEP (10 * MINUTE)

/* What other Releases need to know of one. */
typedef struct {
    bool applied, assessed, healthy;
    Millis applied_at;
    char *trouble;

    /* To its Fleet. */
    MemberState member;
    uint64_t changes; /* of the Release, when that was found */
    Millis healthy_since;
    bool was_ill;
} Standing;

/* How far this reconcile has come with spec.updates. */
typedef enum {
    UPDATES_UNREAD, /* the status stays as it is */
    UPDATES_PLACED,
    UPDATES_LEFT, /* the field is gone, and the declared version would be a downgrade */
    UPDATES_OFF,
} UpdatesPhase;

typedef struct {
    /* Kept current by the watch, on every replica. */
    StreamUser stream;

    UpdatesPhase phase;
    Walk walk;
    double wariness;
    char *chosen;     /* the version that is rendered */
    json_t *selector; /* of that version; NULL for the spec's own */
    Gate *answer;     /* the last decision; NULL while its stream has yet to be read */
    char *available;  /* the version that this holds back */
    Millis opens_at;
} Updates;

/* Its part in the metrics. The reasons are constants. */
typedef struct {
    const char *reason;        /* NULL until it has been reconciled */
    const char *not_ready_for; /* NULL if it is Ready */
    bool is_held;
    Millis counted_at, not_ready_since; /* steady clock */
    Millis watched_since, applied_at;
} Measure;

typedef struct Release {
    Managed managed;

    /* From the spec, kept current by the watch. */
    int64_t generation;
    Reference cluster, source;
    const SourceKind *source_kind;
    WaveRule wave;
    Millis deleting_since;       /* steady clock */
    char *request;               /* the last value of the sync annotation that was seen */
    char *fleet_key, *fleet_uid; /* of its owner, if that is a Fleet */
    Digest fleet_spec;
    int64_t fleet_generation;        /* the last that its Fleet found to be what it wants */
    char *override, *override_token; /* why a request may ignore the window; NULL if none may */
    bool deleting, paused;
    bool overrides_for_rollback, overrides_for_removal;
    bool rollback_is_manual;

    /* Rendering. It is out of date while changes_seen is behind changes. */
    uint64_t changes, changes_seen;
    uint64_t ticket;              /* the listing that it waits for */
    uint64_t wants_listing_after; /* the last ticket there was when wants_listing was set */
    char *request_handled;
    Millis changed_at;     /* steady clock */
    Millis values_due;     /* wall time at which values and lookups are read again */
    Digest inputs;         /* of the last render that was tried */
    Digest permitted;      /* the inputs that a person asked to sync */
    Digest mass_prune_for; /* likewise, with --allow-mass-prune */
    char *revision, *revision_id;
    Gate *render_failure;
    unsigned render_failures;
    char *broken_by;    /* the revision with which its renders began to fail */
    bool wants_listing; /* its spec has changed, so its source is asked again */
    bool request_open;  /* a sync was asked for, and not yet rendered */
    bool must_render;   /* the last changes were passed over */
    bool restart_owed;  /* the next sync to begin was asked for, so it starts from the first wave */
    bool rerender_owed; /* likewise, helm is run whatever is stored */
    bool source_failed, source_was_down;
    bool rendered_early; /* before its cluster wave, whose CRDs and APIs it may need */

    char *user; /* whom its requests are made as; NULL for the controller */
    Connection *connection;
    SlotRequest slot_request;
    Target *target;
    Inventory *inventory;
    Sync *current;  /* the last that began; it corrects drift while the next cannot start */
    Sync *next;     /* a newer render that has not begun */
    Sync *rollback; /* one that has not begun */
    Sync *removal;
    const Sync *stepping;
    const struct Pass *pass;  /* during a step */
    uint64_t removal_changes; /* `changes` when the removal was made */
    char *pinned;             /* the renderRef that it is held at; "" if that is not stored */
    char *rollback_request;   /* that `rollback` was made for; NULL if it is automatic */
    char *rollback_handled;
    json_t *notes;                      /* events that the steps have given rise to */
    bool cluster_denied, source_denied; /* by their allowedNamespaces */
    bool automatic;
    bool stepping_outdated; /* the step under way is current's, and something newer is known */
    bool next_waits;
    bool stored_tried, removed;
    bool has_changed_objects; /* in the step under way */
    bool claim_undecided;     /* the step under way met an owner that has yet to render */

    Updates updates;
    Standing standing;
    Measure measure;
    const char *awaited_kind; /* what the gates of this reconcile last waited for */
    char *awaited_key;
    Millis opens_at;
    Millis waiting_since; /* for its cluster wave */
    Map followers;        /* the keys of those to wake when it next changes */

    /* Steady clock. */
    Millis status_written_at;
    Millis same_render_at; /* when a revision that changes nothing came; 0 once that is published */
} Release;

/* The parts of the spec that are needed at each reconcile. */
typedef struct {
    SyncPolicy policy;
    Millis interval;
} ReleaseSettings;

/* One reconcile. */
typedef struct Pass {
    Release *release;
    json_t *object;
    const ReleaseSettings *settings;
} Pass;

/* Reconciler.shared */
typedef struct {
    size_t ordered; /* those outside cluster wave 0 */
    KindListener rule_sets, local_rule_sets, values;
} Releases;

extern const KindOps release_ops;

/* release.c */
/* Opens its inventory on that connection, as its account, unless it is open so already. */
void release_open(Release *release, const json_t *object, Connection *connection);

/* release_time.c */
Gate release_pause_gate(const Pass *pass);
/* begins: a sync would start, which has to fit and may have an override; otherwise one repair. */
Gate release_window_gate(const Pass *pass, bool begins);
/* The schedule of its fleet.yaml, or NULL. */
const json_t *release_content_schedule(const Release *release, const json_t *object);
void release_read_override(Release *release, const json_t *object);
/* The reason why the sync being stepped need not wait for a window, or NULL. */
const char *release_override(const Release *release);

/* release_standing.c. unhealthy: its Healthy condition is a failure. */
void release_update_membership(Release *release, const json_t *object, const Gate *gate,
                               bool unhealthy);

/* release_metrics.c. reason is that of its Applied condition. */
void release_measure(Release *release, const char *reason, bool applied, const char *not_ready_for);
void release_stop_measuring(Release *release);
void release_measure_change(const Change *change);
void releases_collect(const Controller *controller);

/* release_settings.c. Clear *out whatever the result. */
bool release_settings_read(const Controller *controller, const json_t *object, ReleaseSettings *out,
                           Err *err);
void release_settings_clear(ReleaseSettings *settings);

/* release_drive.c */
/* newest says why there is no newer render, or is Go. */
Gate release_drive(const Pass *pass, Gate newest);
Gate release_remove(const Pass *pass);

/* release_step.c */
Gate release_step(const Pass *pass, Sync *sync);
/* Makes `next` or `rollback` the current sync, if it has begun. */
bool release_promote(Release *release, Sync **slot);
SyncHost release_host(Release *release);
/* What holds its newest render back: a person's word, or a lower cluster wave. */
Gate release_start_gate(Release *release);

/* release_stored.c. Each Millis is the wall time at which to try again, or NEVER. */
/* After a restart, what was deployed is looked after even if nothing newer can be had. */
Millis release_resume(const Pass *pass);
/* Takes the place of release_render while the Release has a pin. */
Gate release_pin(const Pass *pass);
Millis release_take_rollback_request(const Pass *pass);
/* Only once the rollback has begun or been refused, so that a restart does not lose it. */
void release_answer_rollback(Release *release);
void release_drop_rollback(Release *release);
Gate release_step_rollback(const Pass *pass);
/* gate is what the current sync has just answered. */
Gate release_roll_back_if_failed(const Pass *pass, Gate gate);

/* release_render.c. Go: `next`, or else `current`, is of the newest revision. */
Gate release_render(Release *release, const json_t *object, const ReleaseSettings *settings);
/* Whether a step has found that its newest render is out of date. */
bool release_needs_new_render(const Release *release);
/* Whether its open sync request lets that revision prune over half of it. */
bool release_may_mass_prune(const json_t *object, const char *revision);
/* No render is coming for what has changed so far. */
void release_give_up_render(Release *release);

/* Where the spec names its revision, such as "spec.source.helmRegistry.chart". */

/* release_updates.c */
/* Finds where it stands, and selects that version or its target. Go, or why nothing is rendered. */
Gate release_updates_place(Release *release, const json_t *object);
/* Takes in the syncs that have begun since. */
void release_updates_follow(Release *release);
/* Decides on its next step, and has it rendered again if that is another version. */
void release_updates_choose(const Pass *pass);
/* The same decision, on fresh word from its stream, just before a sync begins. */
Gate release_updates_permit(const Pass *pass);
/* What listing_resolve takes: the spec's, with the version that its updates have come to. */
json_t *release_selector(const Release *release, const json_t *object);

/* release_updates_status.c */
void release_updates_seen(Managed *managed, const json_t *object);
/* ill: its Healthy condition is a failure. */
void release_updates_note_health(Release *release, bool healthy, bool ill);
/* When an edge opens, or NEVER. */
Millis release_updates_due(const Release *release);
/* ready: nothing else is waited for. */
void release_updates_add_status(Release *release, const json_t *object, bool ready, json_t *status);
void release_updates_clear(Updates *updates);

/* release_content.c */
/* Helm values in order; *secrets gets the strings of those that came from Secrets. */
json_t *release_values(const Release *release, const json_t *object, Redactor *secrets, Err *err);
bool release_reads_values(const json_t *object);
/* Borrows from object. */
Content release_content(const json_t *object);

/* release_peers.c */
void releases_open(Reconciler *kind);
void release_notice(Managed *managed, const Managed *referent, Notice notice);
bool release_is_out_of_date(const Release *release);
void release_note_change(Release *release);
/* Its next render needs a listing that begins after now. */
void release_want_listing(Release *release);
Source *release_source(const Release *release);
/* Each of these gates has the Release woken when the one that holds it changes. */
Gate peers_cluster_wave_gate(Release *release);
Gate peers_prune_gate(Release *release);
Gate peers_deletion_gate(Release *release);
Claim peers_claim(void *release, const char *other, const char *key);
const char *peers_wanted_by(void *release, const char *key);
void release_note_awaited(Release *release, const Managed *awaited);
/* One pass may be held by several Releases, and any of them can be the one that lets it go. */
void peers_follow(Release *release, Release *leader);
void peers_wake_followers(Release *release);

/* release_status.c. Gives the wall time at which to look again. */
Millis release_publish(Release *release, json_t *object, const ReleaseSettings *settings,
                       const Gate *gate);
/* Its newest revision renders to what is deployed. */
void release_note_same_render(Release *release);
void release_note(Release *release, const Change *change);
void release_flush_notes(Release *release, const json_t *object);
