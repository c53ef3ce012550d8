/* GlobalHealthRuleSet: which health rules a Release's selector turns on. */
#include "control/api.h"
#include "control/state.h"
#include "kube/selector.h"

typedef struct {
    Tracked tracked;
    json_t *labels;
    bool built_in;
} RuleSet;

static void rule_set_clear(Tracked *tracked)
{
    json_decref(TAKE(((RuleSet *)tracked)->labels));
}

static void rule_set_changed(Tracked *tracked, const json_t *object)
{
    RuleSet *set = (RuleSet *)tracked;
    rule_set_clear(tracked);
    set->labels = json_incref(json_at(object, "metadata.labels"));
    set->built_in = json_bool(object, "spec.builtIn", true);
    releases_wake_all(tracked->controller);
}

bool rule_sets_select_built_in(const Controller *controller, const json_t *selector)
{
    MAP_EACH (&controller->rule_sets->objects, slot) {
        const RuleSet *set = slot->value;
        if (set->built_in && selector_matches(selector, set->labels))
            return true;
    }
    return false;
}

const KindOps rule_set_ops = {
    &resource_global_rule_sets, sizeof(RuleSet), 1, rule_set_changed, NULL, rule_set_clear};
