/* The checks of convoy's own kinds. */
#include "ops/check/catalog.h"

#include "api/names.h"
#include "gate/schedule/window.h"
#include "health/custom.h"
#include "io/zones.h"
#include "manifest/check/inspect.h"
#include "nodes/spec.h"
#include "render/mutate/mutation.h"

static bool check_hook(void *faults, json_t *object, const HookRule *rule UNUSED,
                       const char *position, Err *err)
{
    json_set_text(json_at(object, "metadata"), "name", "hook"); /* it may have only a prefix */
    if (!object_inspect(object, &(ObjectRules){0}, NULL, NULL, err))
        strlist_addf(faults, "%s: %s", position, err->text);
    json_decref(object);
    return true;
}

static void check_schedule(const json_t *object, const char *field, StrList *faults)
{
    const json_t *schedule = json_at(object, field);
    Err err;
    if (schedule && !json_is_null(schedule) && !schedule_check(schedule, zone_load, &err))
        strlist_addf(faults, "%s%s%s", field, json_is_object(schedule) ? "." : ": ", err.text);
}

static void check_release(const json_t *release, StrList *faults)
{
    static const char *const beside_spec[] = {"mutations", "lifecycle", "pin"};
    for (size_t i = 0; i < COUNT(beside_spec); i++)
        if (json_object_get(json_at(release, "spec"), beside_spec[i]))
            strlist_addf(faults, "spec.%s: belongs beside spec, not in it", beside_spec[i]);
    check_schedule(release, "spec.schedule", faults);
    Err err;
    if (!health_exprs_check(json_at(release, "spec.healthAssessment.healthCheckExprs"), &err))
        strlist_addf(faults, "spec.healthAssessment.%s", err.text);
    const json_t *mutations = json_at(release, "mutations");
    if (!json_is_array(mutations) && !mutations_check(mutations, &err))
        strlist_add(faults, err.text);
    for (size_t i = 0; i < json_array_size(mutations); i++)
        if (!mutations_check_one(mutations, i, &err))
            strlist_add(faults, err.text);
    if (!lifecycle_each(json_at(release, "lifecycle"), json_text(release, "metadata.name"),
                        check_hook, faults, &err))
        strlist_add(faults, err.text);
}

static void check_rule_set(const json_t *set, StrList *faults)
{
    const json_t *rules = json_at(set, "spec.rules"), *rule;
    if (rules && !json_is_null(rules) && !json_is_array(rules))
        strlist_add(faults, "spec.rules: not a list");
    size_t i;
    Err err;
    json_array_foreach (rules, i, rule)
        if (!health_rule_check(rule, &err))
            strlist_addf(faults, "spec.rules[%zu]%s%s", i, json_is_object(rule) ? "." : ": ",
                         err.text);
}

static void check_cycling(const json_t *object, bool is_request, StrList *faults)
{
    Err err;
    /* With only generateName, there is no name to judge yet. */
    bool named = is_request && json_str(object, "metadata.name");
    if (!(named ? cycle_request_check : cycle_spec_check)(object, &err))
        strlist_add(faults, err.text);
    check_schedule(object, "spec.schedule", faults);
}

static bool is_of(const json_t *object, const Resource *resource)
{
    return object_is(object, resource->group, resource->kind);
}

void own_kinds_check(const json_t *object, StrList *faults)
{
    Err err;
    CycleSettings settings;
    if (is_of(object, &resource_releases))
        check_release(object, faults);
    else if (is_of(object, &resource_clusters))
        check_schedule(object, "spec.deploymentSchedule", faults);
    else if (is_of(object, &resource_rule_sets) || is_of(object, &resource_global_rule_sets))
        check_rule_set(object, faults);
    else if (is_of(object, &resource_node_groups) || is_of(object, &resource_cycle_requests))
        check_cycling(object, is_of(object, &resource_cycle_requests), faults);
    else if (is_of(object, &resource_cycle_statuses) &&
             !cycle_settings_parse(object, &settings, &err))
        strlist_add(faults, err.text);
}
