/* The conditions that krane reads from a CRD, for its resources. */
#include "base/str.h"
#include "health/rules.h"
#include "manifest/json_path.h"

static bool is_met(const json_t *condition, const json_t *object)
{
    const json_t *found = json_path_first(object, json_text(condition, "path"));
    return json_equal(found ?: json_null(), json_object_get(condition, "value"));
}

Verdict assess_rollout_conditions(const json_t *conditions, const json_t *object)
{
    const json_t *status = json_object_get(object, "status");
    if (!json_at(status, "observedGeneration") || generation_is_behind(status, object))
        return verdict_not_observed(object);
    size_t i;
    const json_t *condition;
    json_array_foreach (json_at(conditions, "failure_conditions"), i, condition) {
        if (!is_met(condition, object))
            continue;
        const char *path = json_str(condition, "error_msg_path");
        const char *why = str_or(json_str(condition, "custom_error_msg"),
                                 path ? json_string_value(json_path_first(object, path)) : NULL);
        return verdict_final(
            verdict(HEALTH_DEGRADED, "failed: %s", str_or(why, json_text(condition, "path"))));
    }
    json_array_foreach (json_at(conditions, "success_conditions"), i, condition) {
        if (is_met(condition, object))
            continue;
        AUTO_FREE char *wanted = json_to_text(json_object_get(condition, "value"));
        return verdict(HEALTH_PROGRESSING, "%s is not %s yet", json_text(condition, "path"),
                       wanted);
    }
    return verdict_healthy();
}
