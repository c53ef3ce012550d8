/* Fleet: one Release for each ReleaseTemplate, Cluster and item, and the order among them.
 *
 * The Releases follow their source and their template like any other. The Fleet only answers them
 * when they ask whether they may begin, so every kind of change is staged alike. */
#pragma once

#include "control/release/release.h"
#include "gate/fleet.h"

typedef struct {
    Managed managed;
    json_t *object;
} Template;

/* One Release that the Fleet wants. */
typedef struct Member {
    char *key, *cluster_key;
    json_t *item; /* one of generate_items'; NULL without generators */
    struct Lineup *lineup;
    size_t stage;
    Digest spec;       /* of the Release as it should be */
    char *error;       /* why it cannot be made */
    Digest shown;      /* of the answer that it was last given */
    bool asking;       /* it waits for the Fleet to wake it */
    Millis written_at; /* of a write that the watch has yet to show, or 0 */

    MemberState counted_as; /* in its stage */
    bool stale;             /* that may have changed */
    SLIST_ENTRY(Member) stale_link;

    /* With shards. */
    size_t shard;
    bool foreign; /* another replica looks after it, and reports these two */
    MemberState reported;
    Millis reported_healthy_since;
    Digest inputs; /* of its newest render, if it is ours */
} Member;

/* The rollout of one template. */
typedef struct Lineup {
    char *template;
    Member *members;
    size_t member_count;
    Stage *stages;
    bool counted; /* but for its stale members */
    SLIST_HEAD(, Member) stale;
} Lineup;

/* What the Fleet's spec, templates and Clusters come to. */
typedef struct {
    json_t *rollout; /* spec.rollout, from which stage names are borrowed */
    Lineup *lineups;
    size_t lineup_count, stage_count, member_count;
    size_t max_failures;
    Map members; /* by the key of the Release */
} FleetPlan;

/* What its generators last gave. Zero without any. */
typedef struct {
    json_t *items;   /* see generate_items */
    json_t *sources; /* its keys are the GitRepositories that were asked for */
    json_t *found;   /* what was read from them, by revision and pattern */
    Gate *fault;     /* why items may be missing, or NULL */
    Millis retry_at; /* 0 unless a fetch has failed */
    Digest change;   /* that waits for listings which began after the ticket */
    uint64_t ticket;
} Generated;

/* What a replica needs to share a Fleet with others; see shards.c. */
typedef struct {
    Digest plan;
    ShardSet involved; /* those with a member */
    ShardSet believed; /* those whose reports of health count */
    char token[17];
    bool owes_round;
    bool is_unsure; /* its last report failed */
    Digest round;
    uint64_t ticket;                        /* the first that was taken of a source in this round */
    bool is_fresh;                          /* it has read its sources in this round */
    Millis token_made_at, keep_spare_until; /* steady clock */
} Sharing;

typedef struct {
    Managed managed;
    uint64_t changes, changes_seen; /* the plan is out of date while they differ */
    FleetPlan plan;
    Generated generated;
    bool paused;
    char *pause_reason;
    bool plan_failed;
    bool members_differ; /* a Release may not be as the plan wants it */
    Millis converge_at;  /* when to look at that again, whatever happens */
    Gate *problem;       /* with making or deleting Releases */
    Digest held_removal; /* what the mass-prune guard holds back */
    QueryResult query;
    Sharing sharing;
    Millis started_at, passed_at, published_at; /* steady clock */
} Fleet;

extern const KindOps template_ops, fleet_ops;

/* fleet.c. Runs its generators and makes its plan, which is empty unless this is Go. */
Gate fleet_replan(Fleet *fleet, const json_t *object);

/* plan.c */
/* The facts of the Clusters that it selects, by name. */
json_t *fleet_selected_clusters(const Controller *controller, const json_t *fleet);
/* items is Generated.items. */
bool fleet_plan_make(const Controller *controller, const json_t *fleet, const json_t *items,
                     FleetPlan *out, Err *err);
void fleet_plan_clear(FleetPlan *plan);

/* template.c */
/* Sets *key even if it fails, to the default one. */
bool fleet_member_key(const json_t *fleet, const json_t *template, const json_t *cluster,
                      const json_t *item, char **key, Err *err);
/* The member's Release, or NULL with the cause. */
json_t *fleet_release_object(const Controller *controller, const json_t *fleet,
                             const Member *member, Err *err);

/* generators.c */
/* Fills in fleet->generated. It waits for what it has to fetch. */
void fleet_generate(Fleet *fleet, const json_t *object);
void generated_clear(Generated *generated);
/* Go once the generators' sources have answered since that change was first asked about. The items
 * may be older than the Releases, which another replica or an earlier controller may have made. */
Gate fleet_confirm_items(Fleet *fleet, const Digest *change);
/* Whether one of these Releases came from a generator that now gives nothing. */
bool fleet_lost_generator(const Fleet *fleet, Managed *const *releases, size_t count);

/* members.c. Makes, changes and deletes Releases. Go, or what stands in the way; either
 * says when to do so again. */
Gate fleet_converge(Fleet *fleet, const json_t *object);
/* Gives the Release's metadata, or after a dry run all of it. */
json_t *fleet_apply_release(Kube *kube, const json_t *fleet, json_t *release, bool dry_run,
                            Err *err);
/* Its Releases that its plan lacks, and a digest of them. Stop if the guard holds their deletion.
 */
Gate fleet_find_unwanted(const Fleet *fleet, const json_t *object, Managed ***unwanted,
                         size_t *count, Digest *removal);

/* rollout.c */
/* The Fleet that owns it, or NULL. */
Fleet *fleet_of(const Release *release);
/* Whether the Release is or was its own. `kubectl delete --cascade=orphan` takes the owner off
 * before the finalizer of a paused Fleet is heeded. */
bool fleet_pauses(const Fleet *fleet, const Release *release);
/* Its entry in its Fleet's plan, or NULL. */
Member *member_of(const Release *release);
/* The member's Release, if it exists and is this Fleet's. */
Release *member_release(const Fleet *fleet, const Member *member);
/* Whether any member can be held back for another. */
bool fleet_has_order(const FleetPlan *plan);
/* For FleetLink. */
void fleet_hear(const Release *release, MemberNews news);
void fleet_observe(const Release *release, ReleaseFacts *facts);
void fleet_subscribe(const Release *release, const Gate *gate);
/* Whether that Release has the spec which the plan wants for the member. */
bool member_matches(const Member *member, const Release *release);
MemberState member_state(const Fleet *fleet, const Member *member);
Millis member_healthy_since(const Fleet *fleet, const Member *member);
/* Whether each of its Releases has said where it stands with its last change. */
bool fleet_has_heard_all(const Fleet *fleet);
/* Has every member counted again. */
void fleet_recount(Fleet *fleet);
/* With its stages counted. */
Rollout lineup_rollout(const Fleet *fleet, Lineup *lineup);
/* Wakes those whose answer has changed, and gives the wall time at which one will. *query_due is
 * when one of them needs the query to be asked, or NEVER. */
Millis fleet_wake_members(Fleet *fleet, Millis *query_due);

/* updates.c. For FleetLink. */
Gate fleet_version_gate(Release *release, const char *version, bool has_failures,
                        const Release **awaited);

/* shards.c. Without shards these do nothing. */
bool fleet_is_shared(const Fleet *fleet);
/* After a new plan. */
void fleet_share_plan(Fleet *fleet);
/* Looks whether one of our members has rendered something new. */
void fleet_note_inputs(Fleet *fleet, Member *member, const Release *release);
/* Gives the wall time at which to do so again. */
Millis fleet_exchange_reports(Fleet *fleet, json_t *object);
/* Why another replica cannot make its Releases, or NULL. */
const char *fleet_problem_elsewhere(const Fleet *fleet, const json_t *object);

/* status.c */
bool fleet_publish(Fleet *fleet, json_t *object, Err *err);
