/* Health rules that users write: the spec.rules of a HealthRuleSet or GlobalHealthRuleSet. */
#pragma once

#include "health/health.h"

/* The first of an array of rules that names this group and plural, or NULL. */
const json_t *health_rule_find(const json_t *rules, const char *group, const char *plural);
/* The version in its apiVersion, at which it wants to see objects; NULL for any. */
const char *health_rule_version(const json_t *rule);
/* Whether it is well formed and its script compiles. Errors are ERR_INPUT and name the field. */
bool health_rule_check(const json_t *rule, Err *err);
/* health_rule_check, and a trial run of its script, which must stay within the caps. */
bool health_rule_try(const json_t *rule, Err *err);
/* object has its apiVersion and kind. A script that fails or passes a cap gives HEALTH_UNKNOWN with
 * the cause. As with built-in rules, a status that lags its generation is never Healthy. */
Verdict health_rule_assess(const json_t *rule, const json_t *object);
/* A rule for health_rule_assess, from the result of krane_rollout_conditions. */
json_t *health_rule_of_conditions(json_t *conditions);
