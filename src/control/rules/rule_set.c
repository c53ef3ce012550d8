#include "control/rules/rule_set.h"

#include "api/names.h"
#include "api/reason.h"
#include "control/runtime/publish.h"
#include "health/custom.h"
#include "io/loop.h"
#include "kube/selector.h"

#define RETRY_AFTER (5 * SECOND)

typedef struct {
    Managed managed;
    json_t *labels, *rules;
    bool built_in;
} RuleSet;

static void rule_set_clear(Managed *managed)
{
    json_decref(TAKE(((RuleSet *)managed)->labels));
    json_decref(TAKE(((RuleSet *)managed)->rules));
}

static void rule_set_changed(Managed *managed, const json_t *object)
{
    RuleSet *set = (RuleSet *)managed;
    rule_set_clear(managed);
    set->labels = json_incref(json_at(object, "metadata.labels"));
    set->rules = json_incref(json_at(object, "spec.rules"));
    set->built_in = json_bool(object, "spec.builtIn", true);
}

/* A broken rule stays in force and gives Unknown, so that it cannot open a gate. */
static Millis rule_set_reconcile(Managed *managed, json_t *object)
{
    const json_t *rules = json_at(object, "spec.rules");
    Err problem, err;
    bool valid = true;
    for (size_t i = 0; valid && i < json_array_size(rules); i++) {
        valid = health_rule_try(json_array_get(rules, i), &problem) ||
                err_wrap(&problem, "spec.rules[%zu]", i);
        /* Scripts run on the event loop, and a set may hold a thousand. */
        if (!task_sleep(1))
            return NEVER;
    }
    AUTO_JSON json_t *status = status_new(object);
    status_add_condition(status, object, "Ready", valid ? CONDITION_TRUE : CONDITION_FALSE,
                         valid ? REASON_VALID : REASON_INVALID,
                         valid ? "its rules are well formed" : problem.text);
    return managed_write_status(managed, object, status, &err) ? NEVER : clock_now() + RETRY_AFTER;
}

/* By name, so that which of two rules for one kind wins does not change by itself. */
static void add_selected(const Reconciler *sets, const char *namespace, const json_t *selector,
                         SyncPolicy *policy)
{
    AUTO_STRLIST StrList keys = {0};
    AUTO_FREE char *prefix = namespace ? xasprintf("%s/", namespace) : xstrdup("");
    MAP_EACH (&sets->objects, slot)
        if (str_starts(slot->key, prefix) &&
            selector_matches(selector, ((const RuleSet *)slot->value)->labels))
            strlist_add(&keys, slot->key);
    strlist_sort(&keys);
    for (size_t i = 0; i < keys.count; i++) {
        const RuleSet *set = map_get(&sets->objects, keys.items[i]);
        policy->health = true;
        policy->no_built_in_rules &= !set->built_in;
        json_array_extend(policy->health_rules, set->rules);
    }
}

void rule_sets_select(const Controller *controller, const json_t *release, SyncPolicy *policy)
{
    const json_t *assessment = json_at(release, "spec.healthAssessment");
    policy->no_built_in_rules = true;
    policy->health_rules = json_array();
    health_rules_add_exprs(policy->health_rules, json_at(assessment, "healthCheckExprs"));
    policy->health = json_array_size(policy->health_rules) > 0;
    add_selected(controller->local_rule_sets, json_text(release, "metadata.namespace"),
                 json_at(assessment, "localRuleSetSelector"), policy);
    add_selected(controller->rule_sets, NULL, json_at(assessment, "globalRuleSetSelector"), policy);
    if (json_array_size(policy->health_rules) > 0)
        return;
    /* Sets that hold no rule of either sort assess nothing. */
    json_decref(TAKE(policy->health_rules));
    policy->health = policy->health && !policy->no_built_in_rules;
}

const KindOps rule_set_ops = {.resource = &resource_global_rule_sets,
                              .size = sizeof(RuleSet),
                              .workers = 1,
                              .changed = rule_set_changed,
                              .reconcile = rule_set_reconcile,
                              .clear = rule_set_clear};
const KindOps local_rule_set_ops = {.resource = &resource_rule_sets,
                                    .size = sizeof(RuleSet),
                                    .workers = 1,
                                    .changed = rule_set_changed,
                                    .reconcile = rule_set_reconcile,
                                    .clear = rule_set_clear};
