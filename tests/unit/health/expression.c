#include "health/custom.h"
#include "manifest/hook.h"
#include "manifest/testing.h"

typedef struct {
    const char *name, *exprs, *rules, *object;
    Health want;
    const char *message;
    bool final;
} Case;

#define OBJECT(version, kind, rest) "{apiVersion: " version ", kind: " kind ", " rest "}"
#define WIDGET(rest) OBJECT("a.io/v1", "Widget", rest)
#define RULE(version, text) "{apiVersion: " version ", resources: ['*'], ruleExpression: " text "}"
#define UP RULE("a.io/v1", "object.status.up, messageExpression: object.status.why")
#define CHECKS                                                                                     \
    "[{apiVersion: a.io/v1, kind: Widget, inProgress: status.step == 1, failed: status.step <= "   \
    "2, "                                                                                          \
    "current: status.step <= 3}]"
#define JOB(condition, metadata)                                                                   \
    OBJECT("batch/v1", "Job",                                                                      \
           "metadata: {" metadata "}, status: {conditions: [{type: " condition                     \
           ", status: 'True'}]}")
#define POD(metadata)                                                                              \
    OBJECT("v1", "Pod",                                                                            \
           "metadata: {" metadata "}, spec: {restartPolicy: Never}, status: {phase: Running}")

static const Case cases[] = {
    {"true", "[]", "[" UP "]", WIDGET("status: {up: true}"), HEALTH_HEALTHY, "", false},
    {"false gives the message", "[]", "[" UP "]", WIDGET("status: {up: false, why: cold}"),
     HEALTH_PROGRESSING, "cold", false},
    {"a broken message hides no verdict", "[]", "[" UP "]", WIDGET("status: {up: false}"),
     HEALTH_PROGRESSING, "not true yet", false},
    {"an error", "[]", "[" UP "]", WIDGET("spec: {}"), HEALTH_UNKNOWN, "no such key: status",
     false},
    {"not a bool", "[]", "[" UP "]", WIDGET("status: {up: 1}"), HEALTH_UNKNOWN, "not int", false},
    {"all must hold", "[]", "[" UP ", " RULE("a.io/*", "'false'") "]", WIDGET("status: {up: true}"),
     HEALTH_PROGRESSING, "not true yet", false},
    {"but not those of another version", "[]", "[" RULE("a.io/v2", "'false'") ", " UP "]",
     WIDGET("status: {up: true}"), HEALTH_HEALTHY, "", false},
    {"an old status", "[]", "[" UP "]",
     WIDGET("metadata: {generation: 2}, status: {up: true, observedGeneration: 1}"),
     HEALTH_PROGRESSING, "generation 2", false},

    {"a failed Job has failed for good", "[]", "[" RULE("batch/v1", "'false'") "]",
     JOB("Failed", ""), HEALTH_DEGRADED, "", true},
    {"unless the rule accepts it", "[]", "[" RULE("batch/v1", "'true'") "]", JOB("Failed", ""),
     HEALTH_HEALTHY, "", false},
    {"an expiring Job keeps its outcome", "[]", "[" RULE("batch/v1", "'true'") "]",
     JOB("Complete", "deletionTimestamp: now"), HEALTH_HEALTHY, "", true},
    {"a running Pod may be healthy", "[]", "[" RULE("v1", "'true'") "]", POD(""), HEALTH_HEALTHY,
     "", false},
    {"but a hook has to end", "[]", "[" RULE("v1", "'true'") "]",
     POD("annotations: {" ANNOTATION_HOOK_RUN ": x}"), HEALTH_PROGRESSING, "still running", false},

    {"inProgress comes first", CHECKS, "[]", WIDGET("status: {step: 1}"), HEALTH_PROGRESSING,
     "\"inProgress\" is true", false},
    {"then failed", CHECKS, "[]", WIDGET("status: {step: 2}"), HEALTH_DEGRADED, "\"failed\"",
     false},
    {"then current", CHECKS, "[" UP "]", WIDGET("status: {step: 3}"), HEALTH_HEALTHY, "", false},
    {"none is true", CHECKS, "[]", WIDGET("status: {step: 4}"), HEALTH_PROGRESSING, "yet", false},
    {"no status yet", CHECKS, "[]", WIDGET("spec: {}"), HEALTH_PROGRESSING, "status", false},
    {"a wrong type", CHECKS, "[]", WIDGET("status: {step: x}"), HEALTH_UNKNOWN, "does not take",
     false},
    {"an old failure does not count", CHECKS, "[]",
     WIDGET("metadata: {generation: 2}, status: {step: 2, observedGeneration: 1}"),
     HEALTH_PROGRESSING, "generation 2", false},
    {"another kind goes by its rule", CHECKS, "[" UP "]",
     OBJECT("a.io/v1", "Gear", "status: {up: true, step: 2}"), HEALTH_HEALTHY, "", false},
    {"a kind wins over its group",
     "[{apiVersion: a.io/v1, current: 'false'}, {apiVersion: a.io/v1, kind: Widget, current: "
     "'true'}]",
     "[]", WIDGET("spec: {}"), HEALTH_HEALTHY, "", false},
    {"a whole group", "[{apiVersion: a.io/v1, current: spec.up}]", "[]",
     WIDGET("spec: {up: false}"), HEALTH_PROGRESSING, "yet", false},
};

static void check(void **state)
{
    const Case *c = *state;
    AUTO_JSON json_t *exprs = parse_yaml(c->exprs), *sets = parse_yaml(c->rules);
    AUTO_JSON json_t *object = parse_yaml(c->object), *rules = json_array();
    Err err;
    assert_true(health_exprs_check(exprs, &err));
    health_rules_add_exprs(rules, exprs);
    json_array_extend(rules, sets);
    AUTO_FREE char *group = api_version_group(json_text(object, "apiVersion"));
    AUTO_JSON json_t *rule =
        health_rule_for(rules, &(HealthSubject){group, "v1", "things", json_text(object, "kind")});
    assert_non_null(rule);
    Verdict got = health_rule_assess(rule, object);
    assert_contains(got.message, c->message);
    assert_int_equal(got.health, c->want);
    assert_int_equal(got.final, c->final);
}

static const struct Refusal {
    const char *name, *exprs, *error;
} refusals[] = {
    {"no list", "{}", "healthCheckExprs: "},
    {"no current", "[{apiVersion: v1, failed: a}]", "healthCheckExprs[0].current: missing"},
    {"no apiVersion", "[{current: a}]", "[0].apiVersion: "},
    {"a misspelt field", "[{apiVersion: v1, current: a, faild: b}]", "[0].faild"},
    {"a kind twice", "[{apiVersion: a.io/v1, current: a}, {apiVersion: a.io/v2, current: b}]",
     "[1]: an earlier one"},
    {"bad syntax", "[{apiVersion: v1, current: a, failed: a ==}]", "[0].failed: line 1, column 5"},
};

static void check_refusal(void **state)
{
    const struct Refusal *c = *state;
    AUTO_JSON json_t *exprs = parse_yaml(c->exprs);
    Err err;
    assert_false(health_exprs_check(exprs, &err));
    assert_contains(err.text, c->error);
}

int main(void)
{
    return RUN_TABLE(cases, check) + RUN_TABLE(refusals, check_refusal);
}
