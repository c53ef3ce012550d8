/* GlobalHealthRuleSet and HealthRuleSet: which health rules a Release's selectors turn on. */
#pragma once

#include "control/runtime/state.h"
#include "sync/plan/policy.h"

extern const KindOps rule_set_ops, local_rule_set_ops;

/* Fills in what the policy says of health, from the sets that the Release selects: its namespace's
 * before the global ones. The caller owns policy->health_rules. */
void rule_sets_select(const Controller *controller, const json_t *release, SyncPolicy *policy);
