/* Health rules that users write: the spec.rules of a HealthRuleSet or GlobalHealthRuleSet. */
#pragma once

#include "health/health.h"

typedef struct {
    const char *group, *version, *plural, *kind;
} HealthSubject;

/* The rule for health_rule_assess, or NULL: the first of the array that covers the subject. If that
 * has a ruleExpression, it is joined with the others that have one. */
json_t *health_rule_for(const json_t *rules, const HealthSubject *subject);
/* Checks a Release's healthCheckExprs (NULL is empty). Errors begin with that name. */
bool health_exprs_check(const json_t *list, Err *err);
/* Appends those to an array of rules, the ones that name a kind first. */
void health_rules_add_exprs(json_t *rules, const json_t *list);
/* The version in its apiVersion, at which it wants to see objects; NULL for any. */
const char *health_rule_version(const json_t *rule);
/* Whether it is well formed and its script or expressions compile. Errors are ERR_INPUT and name
 * the field. */
bool health_rule_check(const json_t *rule, Err *err);
/* health_rule_check, and a trial run of its script, which must stay within the caps. */
bool health_rule_try(const json_t *rule, Err *err);
/* object has its apiVersion and kind. A script that fails or passes a cap gives HEALTH_UNKNOWN with
 * the cause. As with built-in rules, a status that lags its generation is never Healthy. */
Verdict health_rule_assess(const json_t *rule, const json_t *object);
/* A rule for health_rule_assess, from the result of krane_rollout_conditions. */
json_t *health_rule_of_conditions(json_t *conditions);
