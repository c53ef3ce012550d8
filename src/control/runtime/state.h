/* What the reconcilers share. */
#pragma once

#include "control/runtime/leases.h"
#include "control/runtime/reconciler.h"
#include "source/fetch.h"
#include "sync/object/target.h"
#include "sync/plan/policy.h"

struct Controller {
    Kube *kube;
    struct Connection *own_cluster;
    SourceCache *cache;
    bool allow_file_sources;
    bool trusts_kubeconfigs; /* stored ones may run programs and name files */
    Reconciler *clusters, *git_repositories, *helm_registries, *oci_registries, *rule_sets,
        *local_rule_sets, *releases, *templates, *fleets, *update_streams;
    bool multi_tenant;
    const char *default_account;
    Map secret_watches; /* by namespace */
    struct SecretsInUse *secrets_in_use;
    size_t ordered_releases; /* those outside cluster wave 0 */
    /* For all sources, so that a ticket of one that was made again is not taken for a later one. */
    uint64_t last_ticket;

    bool running;       /* every kind has been listed */
    size_t shard_count; /* 0 without an election, when it holds everything */
    ShardSet held;
    Signal held_changed;
    Leases *leases;
    struct event *move_timer;
    Task *leading; /* runs ControllerOptions.lead */
};

extern const KindOps cluster_ops, git_repository_ops, helm_registry_ops, oci_registry_ops,
    rule_set_ops, local_rule_set_ops, release_ops, template_ops, fleet_ops, update_stream_ops;

typedef struct {
    Reconciler **slot;
    const KindOps *ops;
} KindSlot;

enum { KIND_COUNT = 10 };

/* In the order in which they stop and are freed: Releases first, as they hold on to the others. */
void controller_kinds(Controller *controller, KindSlot kinds[KIND_COUNT]);

/* Fills in what the policy says of health, from the sets that the Release selects: its namespace's
 * before the global ones. The caller owns policy->health_rules. */
void rule_sets_select(const Controller *controller, const json_t *release, SyncPolicy *policy);
/* A rule set has come, changed or gone. */
void releases_wake_all(Controller *controller);
