#include "health/custom.h"

#include "base/str.h"
#include "health/rules.h"
#include "manifest/json_path.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789-"

static bool names_group(const char *api_version, const char *group)
{
    const char *slash = strchr(api_version, '/');
    AUTO_FREE char *wanted = xstrndup(api_version, slash ? (size_t)(slash - api_version) : 0);
    return str_starts(wanted, "*.") ? str_ends(group, wanted + 1) : str_eq(group, wanted);
}

static bool covers(const json_t *rule, const HealthSubject *subject)
{
    const json_t *resources = json_at(rule, "resources");
    bool named = json_at(rule, "current")
                     ? str_eq(str_or(json_str(rule, "kind"), subject->kind), subject->kind)
                     : json_has_text(resources, subject->plural) || json_has_text(resources, "*");
    return named && names_group(json_text(rule, "apiVersion"), subject->group);
}

/* The expressions for one version must all hold. That is the subject's, if there are any for it. */
static json_t *join_expressions(const json_t *rules, const json_t *first,
                                const HealthSubject *subject)
{
    size_t i;
    json_t *rule, *all = json_array();
    json_array_foreach (rules, i, rule)
        if (json_str(rule, "ruleExpression") && covers(rule, subject) &&
            str_eq(health_rule_version(rule), subject->version))
            first = rule;
    json_array_foreach (rules, i, rule)
        if (json_str(rule, "ruleExpression") && covers(rule, subject) &&
            (!health_rule_version(rule) ||
             str_eq(health_rule_version(rule), health_rule_version(first))))
            json_array_append(all, rule);
    return json_pack("{s:s,s:o}", "apiVersion", json_text(first, "apiVersion"), "allOf", all);
}

json_t *health_rule_for(const json_t *rules, const HealthSubject *subject)
{
    size_t i;
    json_t *rule;
    json_array_foreach (rules, i, rule)
        if (covers(rule, subject))
            return json_str(rule, "ruleExpression") ? join_expressions(rules, rule, subject)
                                                    : json_incref(rule);
    return NULL;
}

void health_rules_add_exprs(json_t *rules, const json_t *list)
{
    size_t i;
    json_t *entry;
    for (int whole_group = 0; whole_group <= 1; whole_group++)
        json_array_foreach (list, i, entry)
            if (str_empty(json_str(entry, "kind")) == whole_group)
                json_array_append(rules, entry);
}

const char *health_rule_version(const json_t *rule)
{
    const char *api_version = json_text(rule, "apiVersion"), *slash = strchr(api_version, '/');
    const char *version = slash ? slash + 1 : api_version;
    return str_empty(version) || str_eq(version, "*") ? NULL : version;
}

static bool is_name_or_star(const char *text)
{
    return !str_empty(text) && (str_eq(text, "*") || !text[strspn(text, NAME_CHARACTERS)]);
}

static bool is_api_version(const char *text)
{
    if (!str_contains(text, "/"))
        return str_eq(text, "v1");
    const char *group = text + (str_starts(text, "*.") ? 2 : 0);
    size_t len = strspn(group, NAME_CHARACTERS ".");
    return len > 0 && group[len] == '/' && is_name_or_star(group + len + 1);
}

static bool check_fields(const json_t *rule, Err *err)
{
    if (!json_is_object(rule))
        return err_input(err, "not a mapping");
    static const char *const texts[] = {"apiVersion", "ruleExpression", "messageExpression",
                                        "condition", "lua"};
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)rule, key, value) {
        if (str_eq(key, "resources"))
            continue;
        if (!STR_IN(key, texts))
            return err_input(err,
                             "%s: unknown field; the fields are apiVersion, resources, "
                             "ruleExpression, messageExpression, condition, lua",
                             key);
        if (!json_is_string(value) && !json_is_null(value))
            return err_input(err, "%s: not a string", key);
    }
    return true;
}

bool health_rule_check(const json_t *rule, Err *err)
{
    if (!check_fields(rule, err))
        return false;
    if (!is_api_version(json_text(rule, "apiVersion")))
        return err_input(err, "apiVersion: not GROUP/VERSION, GROUP/* or v1");
    const json_t *resources = json_at(rule, "resources"), *source = json_at(rule, "lua");
    if (json_array_size(resources) == 0)
        return err_input(err, "resources: not a list of one or more plurals");
    for (size_t i = 0; i < json_array_size(resources); i++)
        if (!is_name_or_star(json_string_value(json_array_get(resources, i))))
            return err_input(err, "resources[%zu]: not a plural in lower case, such as widgets", i);
    bool has_script = json_string_length(source) > 0;
    if (has_script + !str_empty(json_str(rule, "condition")) +
            !str_empty(json_str(rule, "ruleExpression")) !=
        1)
        return err_input(err, "condition: give either this, ruleExpression or lua");
    return expression_check(rule, err) &&
           (!has_script || script_check(source, err) || err_wrap(err, "lua"));
}

bool health_rule_try(const json_t *rule, Err *err)
{
    const json_t *source = json_at(rule, "lua");
    return health_rule_check(rule, err) &&
           (!json_string_length(source) || script_ends(source, err) || err_wrap(err, "lua"));
}

static Verdict assess_condition(const char *type, const json_t *object)
{
    const json_t *condition = json_condition(object, type);
    if (!condition)
        return verdict(HEALTH_PROGRESSING, "it has no condition %s yet", type);
    if (generation_is_behind(condition, object))
        return verdict_not_observed(object);
    if (condition_is(condition, "True"))
        return verdict_healthy();
    char summary[MESSAGE_SIZE];
    message_format(summary, "%s is %s", type, str_or(json_str(condition, "status"), "not set"));
    return verdict_from_condition(HEALTH_PROGRESSING, summary, condition);
}

static bool is_met(const json_t *condition, const json_t *object)
{
    const json_t *found = json_path_first(object, json_text(condition, "path"));
    return json_equal(found ?: json_null(), json_object_get(condition, "value"));
}

/* The conditions that krane reads from a CRD, for its resources. */
static Verdict assess_rollout_conditions(const json_t *conditions, const json_t *object)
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

json_t *health_rule_of_conditions(json_t *conditions)
{
    return json_pack("{s:O}", "rolloutConditions", conditions);
}

Verdict health_rule_assess(const json_t *rule, const json_t *object)
{
    const json_t *source = json_at(rule, "lua"), *conditions = json_at(rule, "rolloutConditions");
    Verdict found =
        conditions ? assess_rollout_conditions(conditions, object)
        : json_at(rule, "allOf") || json_at(rule, "current") ? expression_assess(rule, object)
        : json_string_length(source) > 0                     ? script_assess(source, object)
                                         : assess_condition(json_text(rule, "condition"), object);
    if (found.health != HEALTH_HEALTHY || found.final)
        return found;
    if (json_is_being_deleted(object))
        return verdict_being_deleted(object);
    if (generation_is_behind(json_object_get(object, "status"), object))
        return verdict_not_observed(object);
    return found;
}
