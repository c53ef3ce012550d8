/* What the reconcilers share. */
#pragma once

#include "control/runtime/leases.h"
#include "control/runtime/references.h"
#include "source/fetch.h"

struct Controller {
    Kube *kube;
    SourceCache *cache;
    bool watches; /* false in a preview */
    bool allow_file_sources;
    bool trusts_kubeconfigs; /* stored ones may run programs and name files */
    bool multi_tenant;
    char default_account[256];

    SLIST_HEAD(, Reconciler) kinds; /* the highest first */
    Reconciler *clusters, *git_repositories, *rule_sets, *local_rule_sets, *releases, *templates,
        *fleets, *update_streams;
    struct SourceSet *sources; /* one for each kind of source */
    bool running;              /* every kind has been listed */

    /* Written only by shards.c. */
    size_t shard_count; /* 0 without an election, when it holds everything */
    ShardSet held;
    Signal held_changed;
    Leases *leases;
    struct event *move_timer;
    Task *leading; /* runs ControllerOptions.lead */
};

#define KINDS_EACH(controller, kind)                                                               \
    for (Reconciler * (kind) = SLIST_FIRST(&(controller)->kinds); kind;                            \
         (kind) = SLIST_NEXT(kind, link))
