#include "graph/model/policy.h"

#include "base/str.h"

#include <inttypes.h>

#define FIRST_EXPONENTIAL_FRACTION 0.01

typedef const GraphDocument *Doc;

static bool read_time(Doc doc, const json_t *object, const char *key, Epoch *out)
{
    const json_t *value = json_object_get(object, key);
    Millis instant;
    if (!document_has(object, key))
        return true;
    if (!time_parse(json_string_value(value), &instant) || instant < 0)
        return document_fail(doc, object, key, "not a time such as 2027-01-11T09:00:00Z");
    *out = instant / SECOND;
    return true;
}

static bool read_seconds(Doc doc, const json_t *object, const char *key, int64_t *out)
{
    const json_t *value = json_object_get(object, key);
    Millis duration = 0;
    Err ignored;
    if (!document_has(object, key))
        return true;
    bool zero = json_is_integer(value) && json_integer_value(value) == 0;
    if (!zero && !duration_parse(str_or(json_string_value(value), ""), &duration, &ignored))
        return document_fail(doc, object, key, "not a duration such as 30m or 48h");
    *out = duration / SECOND;
    return duration % SECOND == 0 || document_fail(doc, object, key, "not in whole seconds");
}

static bool read_steps(Doc doc, const json_t *entry, Limit *limit)
{
    const json_t *steps = NULL;
    if (!document_list(doc, entry, "steps", POLICY_MAX_STEPS, &steps))
        return false;
    if (json_array_size(steps) == 0)
        return document_fail(doc, entry, "steps", "missing");
    if (document_has(entry, "fraction"))
        return document_fail(doc, entry, "fraction", "with steps, it belongs in the first step");
    CurveStep last = {-1, 0};
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *item = json_array_get(steps, i);
        CurveStep step = {0};
        if (!document_only(doc, item, (const char *[]){"after", "fraction", NULL}) ||
            !document_require(doc, item, "after") || !document_require(doc, item, "fraction") ||
            !read_seconds(doc, item, "after", &step.after) ||
            !document_fraction(doc, item, "fraction", &step.fraction))
            return false;
        if (step.after <= last.after)
            return document_fail(doc, item, "after", "not later than the step before");
        if (step.fraction < last.fraction)
            return document_fail(doc, item, "fraction",
                                 "lower than the step before; a rollout never takes an offer back");
        *ARRAY_PUSH(limit->steps, limit->step_count) = last = step;
    }
    return limit->duration == 0 || limit->duration >= last.after ||
           document_fail(doc, entry, "duration", "ends before the last step");
}

static bool read_curve(Doc doc, const json_t *entry, Curve *out)
{
    static const char *const names[] = {
        [CURVE_LINEAR] = "linear", [CURVE_EXPONENTIAL] = "exponential", [CURVE_STEPS] = "steps"};
    bool stepped = document_has(entry, "steps");
    const char *name = names[stepped ? CURVE_STEPS : CURVE_LINEAR];
    if (!document_word(doc, entry, "curve", &name))
        return false;
    for (*out = CURVE_LINEAR; *out < COUNT(names); ++*out)
        if (str_eq(name, names[*out]))
            return !stepped || *out == CURVE_STEPS ||
                   document_fail(doc, entry, "curve", "%s does not go with steps", name);
    return document_fail(doc, entry, "curve", "\"%s\" is not linear, exponential or steps", name);
}

static bool read_rollout(Doc doc, const json_t *entry, PolicyRule *rule)
{
    Limit *limit = &rule->limit;
    if (!read_curve(doc, entry, &limit->curve) || !document_require(doc, entry, "start") ||
        !read_time(doc, entry, "start", &limit->start) ||
        !read_seconds(doc, entry, "duration", &limit->duration))
        return false;
    if (document_has(entry, "duration") && limit->duration == 0)
        return document_fail(doc, entry, "duration", "must be more than 0");
    if (limit->curve == CURVE_STEPS)
        return read_steps(doc, entry, limit);
    bool exponential = limit->curve == CURVE_EXPONENTIAL;
    limit->fraction = exponential ? FIRST_EXPONENTIAL_FRACTION : 0;
    if (!document_require(doc, entry, "duration") ||
        !document_fraction(doc, entry, "fraction", &limit->fraction))
        return false;
    return !exponential || limit->fraction > 0 ||
           document_fail(doc, entry, "fraction", "an exponential curve cannot grow from 0");
}

static bool read_throttle(Doc doc, const json_t *entry, PolicyRule *rule)
{
    return document_require(doc, entry, "fraction") &&
           document_fraction(doc, entry, "fraction", &rule->limit.fraction);
}

static bool read_pause(Doc doc, const json_t *entry, PolicyRule *rule)
{
    GraphPause *pause = &rule->pause;
    *pause = (GraphPause){NEVER, NEVER, rule->reason};
    if (!read_time(doc, entry, "since", &pause->since) ||
        !read_time(doc, entry, "until", &pause->until))
        return false;
    if (pause->until == NEVER)
        return true;
    return document_require(doc, entry, "since") &&
           (pause->since <= pause->until || document_fail(doc, entry, "until", "before since"));
}

static bool read_added_edge(Doc doc, const json_t *entry, PolicyRule *rule UNUSED)
{
    return document_require(doc, entry, "from");
}

static bool read_alias(Doc doc, const json_t *entry, PolicyRule *rule)
{
    return document_require(doc, entry, "payload") &&
           document_word(doc, entry, "payload", &rule->payload) &&
           document_word(doc, entry, "basearch", &rule->basearch);
}

#define ON_EDGE(...)                                                                               \
    "to",                                                                                          \
    {                                                                                              \
        "action", "from", "to", "reason", __VA_ARGS__                                              \
    }
#define ON_RELEASE(...)                                                                            \
    "version",                                                                                     \
    {                                                                                              \
        "action", "version", "reason", __VA_ARGS__                                                 \
    }

static const struct {
    const char *name, *subject;
    const char *fields[10];
    bool (*read)(Doc doc, const json_t *entry, PolicyRule *rule);
} actions[] = {
    [RULE_ADD_EDGE] = {"addEdge", ON_EDGE(NULL), read_added_edge},
    [RULE_REMOVE_EDGE] = {"removeEdge", ON_EDGE(NULL), NULL},
    [RULE_REMOVE_INCOMING] = {"removeIncoming", ON_RELEASE(NULL), NULL},
    [RULE_REMOVE_RELEASE] = {"removeRelease", ON_RELEASE(NULL), NULL},
    [RULE_BARRIER] = {"barrier", ON_RELEASE(NULL), NULL},
    [RULE_DEADEND] = {"deadend", ON_RELEASE(NULL), NULL},
    [RULE_THROTTLE] = {"throttle", ON_EDGE("fraction"), read_throttle},
    [RULE_ROLLOUT] = {"rollout", ON_EDGE("start", "duration", "curve", "fraction", "steps"),
                      read_rollout},
    [RULE_PAUSE] = {"pause", ON_EDGE("since", "until"), read_pause},
    [RULE_ALIAS] = {"alias", ON_RELEASE("payload", "basearch"), read_alias},
};

const char *rule_action_name(RuleAction action)
{
    return actions[action].name;
}

static bool read_action(Doc doc, const json_t *entry, RuleAction *out)
{
    const char *name = NULL;
    if (!document_require(doc, entry, "action") || !document_word(doc, entry, "action", &name))
        return false;
    for (*out = 0; *out < COUNT(actions); ++*out)
        if (str_eq(name, actions[*out].name))
            return true;
    AUTO_BUF Buf known = {0};
    for (size_t i = 0; i < COUNT(actions); i++)
        buf_addf(&known, "%s%s", i ? ", " : "", actions[i].name);
    *out = 0;
    return document_fail(doc, entry, "action", "\"%s\" is unknown; the actions are %s", name,
                         buf_text(&known));
}

static bool read_rule(Doc doc, const json_t *entry, PolicyRule *rule)
{
    rule->line = document_line(doc, entry);
    if (!read_action(doc, entry, &rule->action))
        return false;
    const char *subject = actions[rule->action].subject;
    if (!document_only(doc, entry, actions[rule->action].fields) ||
        !document_require(doc, entry, subject) || !document_word(doc, entry, subject, &rule->to) ||
        !document_word(doc, entry, "from", &rule->from) ||
        !document_text(doc, entry, "reason", &rule->reason))
        return false;
    if (rule->from && str_eq(rule->from, rule->to))
        return document_fail(doc, entry, "from", "an edge from %s to itself is a cycle", rule->to);
    if (str_empty(rule->reason))
        rule->reason = NULL;
    rule->limit.reason = rule->reason;
    return !actions[rule->action].read || actions[rule->action].read(doc, entry, rule);
}

bool graph_policy_parse(Doc doc, GraphPolicy *out)
{
    const json_t *root = doc->root, *rules = NULL;
    *out = (GraphPolicy){.automatic = json_bool(root, "automatic", true)};
    int64_t format = 0;
    if (!document_require(doc, root, "format") ||
        !document_integer(doc, root, "format", 1, &format))
        return false;
    if (format != POLICY_FORMAT)
        return document_fail(doc, root, "format",
                             "%" PRId64 " needs a newer convoy; this one reads %d", format,
                             POLICY_FORMAT);
    if (document_has(root, "automatic") && !json_is_boolean(json_object_get(root, "automatic")))
        return document_fail(doc, root, "automatic", "not true or false");
    if (!document_only(
            doc, root,
            (const char *[]){"format", "stream", "serial", "automatic", "rules", NULL}) ||
        !document_integer(doc, root, "serial", 0, &out->serial) ||
        !document_list(doc, root, "rules", POLICY_MAX_RULES, &rules))
        return false;
    out->serial_line =
        document_line(doc, document_has(root, "serial") ? json_at(root, "serial") : root);
    for (size_t i = 0; i < json_array_size(rules); i++)
        if (!read_rule(doc, json_array_get(rules, i), ARRAY_PUSH(out->rules, out->rule_count)))
            return false;
    return true;
}

void graph_policy_free(GraphPolicy *policy)
{
    for (size_t i = 0; i < policy->rule_count; i++)
        free(policy->rules[i].limit.steps);
    free(policy->rules);
    *policy = (GraphPolicy){0};
}
