/* What the reconcilers share. */
#pragma once

#include "control/reconciler.h"
#include "source/fetch.h"
#include "sync/target.h"

struct Controller {
    Kube *kube;
    Target *target; /* the cluster that the controller itself talks to */
    SourceCache *cache;
    Reconciler *clusters, *git_repositories, *helm_registries, *rule_sets, *releases;
    size_t ordered_releases; /* those outside cluster wave 0 */
};

extern const KindOps cluster_ops, git_repository_ops, helm_registry_ops, rule_set_ops, release_ops;

/* Whether a GlobalHealthRuleSet that the selector matches turns the built-in rules on. */
bool rule_sets_select_built_in(const Controller *controller, const json_t *selector);
/* A Cluster or a rule set has come, changed or gone. */
void releases_wake_all(Controller *controller);
