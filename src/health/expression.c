/* Health rules in CEL: a rule set's ruleExpression, and Flux's healthCheckExprs. */
#include "base/map.h"
#include "expr/expr.h"
#include "health/custom.h"
#include "health/rules.h"
#include "manifest/field.h"
#include "manifest/hook.h"

/* In the order in which Flux asks. */
static const struct {
    const char *field;
    Health health;
} checks[] = {
    {"inProgress", HEALTH_PROGRESSING}, {"failed", HEALTH_DEGRADED}, {"current", HEALTH_HEALTHY}};

static bool check_field(const json_t *rule, const char *field, const char *const *variables,
                        Err *err)
{
    const char *text = json_str(rule, field);
    return str_empty(text) || expr_check(text, variables, err) || err_wrap(err, "%s", field);
}

bool expression_check(const json_t *rule, Err *err)
{
    static const char *const variables[] = {"object", NULL};
    if (*json_text(rule, "messageExpression") && !*json_text(rule, "ruleExpression"))
        return err_input(err, "messageExpression: it needs a ruleExpression");
    return check_field(rule, "ruleExpression", variables, err) &&
           check_field(rule, "messageExpression", variables, err);
}

static bool check_entry(const json_t *entry, Err *err)
{
    static const char *const fields[] = {"apiVersion", "kind", "current", "inProgress", "failed"};
    if (!field_check_names(entry, "", fields, COUNT(fields), err) ||
        !field_require_word(json_at(entry, "apiVersion"), "apiVersion", err))
        return false;
    for (size_t i = 0; i < COUNT(fields); i++)
        if (!field_expect(json_at(entry, fields[i]), JSON_STRING, fields[i], err))
            return false;
    for (size_t i = 0; i < COUNT(checks); i++)
        if (!check_field(entry, checks[i].field, NULL, err))
            return false;
    return *json_text(entry, "current") || err_input(err, "current: missing");
}

bool health_exprs_check(const json_t *list, Err *err)
{
    if (!field_expect(list, JSON_ARRAY, "healthCheckExprs", err))
        return false;
    AUTO_MAP Map kinds = {0};
    size_t i;
    json_t *entry;
    json_array_foreach (list, i, entry) {
        if (!json_is_object(entry))
            return err_input(err, "healthCheckExprs[%zu]: not a mapping", i);
        if (!check_entry(entry, err))
            return err_input(err, "healthCheckExprs[%zu].%s", i, err->text);
        AUTO_FREE char *group = api_version_group(json_text(entry, "apiVersion"));
        AUTO_FREE char *key = xasprintf("%s/%s", group, json_text(entry, "kind"));
        if (map_put(&kinds, key, entry))
            return err_input(err, "healthCheckExprs[%zu]: an earlier one has this group and kind",
                             i);
    }
    return true;
}

static Verdict assess_checks(const json_t *rule, const json_t *object)
{
    if (generation_is_behind(json_at(object, "status"), object))
        return verdict_not_observed(object);
    for (size_t i = 0; i < COUNT(checks); i++) {
        const char *field = checks[i].field, *text = json_text(rule, field);
        bool holds = false;
        Err err;
        /* Flux's own examples read a status that a new object does not have yet. */
        if (*text && !expr_test(text, object, &holds, &err))
            return verdict(err.absent ? HEALTH_PROGRESSING : HEALTH_UNKNOWN,
                           "its health check \"%s\" has no result: %s", field, err.text);
        if (holds && checks[i].health == HEALTH_HEALTHY)
            return verdict_healthy();
        if (holds)
            return verdict(checks[i].health, "its health check \"%s\" is true", field);
    }
    return verdict(HEALTH_PROGRESSING, "its health check \"current\" is not true yet");
}

static Verdict assess_all(const json_t *rules, const json_t *object)
{
    AUTO_JSON json_t *variables = json_pack("{s:O}", "object", object);
    for (size_t i = 0; i < json_array_size(rules); i++) {
        const json_t *rule = json_array_get(rules, i);
        bool passes;
        Err err;
        if (!expr_test(json_text(rule, "ruleExpression"), variables, &passes, &err))
            return verdict(HEALTH_UNKNOWN, "its health rule failed: %s", err.text);
        if (passes)
            continue;
        AUTO_JSON json_t *message =
            expr_eval(json_text(rule, "messageExpression"), variables, &err);
        return verdict(HEALTH_PROGRESSING, "%s",
                       str_or(json_string_value(message), "its health rule is not true yet"));
    }
    return verdict_healthy();
}

Verdict expression_assess(const json_t *rule, const json_t *object)
{
    Verdict found = json_at(rule, "allOf") ? assess_all(json_at(rule, "allOf"), object)
                                           : assess_checks(rule, object);
    AUTO_FREE char *group = api_version_group(json_text(object, "apiVersion"));
    const char *kind = json_text(object, "kind");
    if (!health_runs_to_an_end(group, kind))
        return found;
    /* An expression cannot say that a run is over. Without this, a rule that takes a running Pod
     * for healthy would end a hook early, and a failed Job would pass once it had expired. */
    Verdict outcome = health_assess(group, kind, object);
    bool agrees = (outcome.health == HEALTH_HEALTHY) == (found.health == HEALTH_HEALTHY);
    return json_annotation(object, ANNOTATION_HOOK_RUN) || (outcome.final && agrees) ? outcome
                                                                                     : found;
}
