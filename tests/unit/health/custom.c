#include "health/custom.h"
#include "manifest/testing.h"

typedef struct {
    const char *name, *rule, *object;
    Health want;
    const char *message;
} AssessCase;

#define SAYS(status) "{lua: 'return {status = \"" status "\", message = \"so\"}'}"
#define SYNCED(fields)                                                                             \
    "{metadata: {generation: 2}, status: {conditions: [{type: Synced, " fields "}]}}"

static const AssessCase assess_cases[] = {
    {"a true condition", "{condition: Synced}", SYNCED("status: 'True'"), HEALTH_HEALTHY, ""},
    {"a false condition gives its reason", "{condition: Synced}",
     SYNCED("status: 'False', reason: Denied"), HEALTH_PROGRESSING, "Synced is False: Denied"},
    {"another condition does not count", "{condition: Ready}", SYNCED("status: 'True'"),
     HEALTH_PROGRESSING, "it has no condition Ready yet"},
    {"a condition of an older generation", "{condition: Synced}",
     SYNCED("status: 'True', observedGeneration: 1"), HEALTH_PROGRESSING, "generation 2"},
    {"a script says Healthy", SAYS("Healthy"), "{}", HEALTH_HEALTHY, "so"},
    {"a script says Degraded", SAYS("Degraded"), "{}", HEALTH_DEGRADED, "so"},
    {"a script says Suspended", SAYS("Suspended"), "{}", HEALTH_SUSPENDED, "so"},
    {"Missing is Progressing", SAYS("Missing"), "{}", HEALTH_PROGRESSING, "so"},
    {"an invented status", SAYS("Fine"), "{}", HEALTH_UNKNOWN, "unknown status \"Fine\""},
    {"no status", "{lua: 'return {}'}", "{}", HEALTH_UNKNOWN, "no status"},
    {"no table", "{lua: 'x = 1'}", "{}", HEALTH_UNKNOWN, "returned nil, not a table"},
    {"an error names its line", "{lua: \"\\nreturn obj.status.phase\"}", "{}", HEALTH_UNKNOWN,
     "script:2: attempt to index a nil value (field 'status')"},
    {"a lagging status is not Healthy", SAYS("Healthy"),
     "{metadata: {generation: 2}, status: {observedGeneration: 1}}", HEALTH_PROGRESSING,
     "generation 2"},
    {"an object that is going is not Healthy", SAYS("Healthy"),
     "{metadata: {deletionTimestamp: now}}", HEALTH_PROGRESSING, "being deleted"},
};

static void check_assess(void **state)
{
    const AssessCase *c = *state;
    AUTO_JSON json_t *rule = parse_yaml(c->rule), *object = parse_yaml(c->object);
    Verdict got = health_rule_assess(rule, object);
    assert_contains(got.message, c->message);
    assert_int_equal(got.health, c->want);
}

typedef struct {
    const char *name, *rule, *error;
} CheckCase;

#define WIDGETS "apiVersion: a.io/v1, resources: [widgets]"

static const CheckCase check_cases[] = {
    {"a condition", "{" WIDGETS ", condition: Ready}", NULL},
    {"a script is not run", "{" WIDGETS ", lua: 'error(1)'}", NULL},
    {"wildcards", "{apiVersion: '*.a.io/*', resources: ['*'], condition: Ready}", NULL},
    {"the core group", "{apiVersion: v1, resources: [pods], condition: Ready}", NULL},
    {"a group alone", "{apiVersion: a.io, resources: [x], condition: Ready}", "apiVersion: "},
    {"no resources", "{apiVersion: v1, resources: [], condition: Ready}", "resources: "},
    {"a kind", "{apiVersion: v1, resources: [Pod], condition: Ready}", "resources[0]: "},
    {"neither", "{" WIDGETS "}", "either"},
    {"both", "{" WIDGETS ", condition: Ready, lua: return}", "either"},
    {"an expression", "{" WIDGETS ", ruleExpression: object.a, messageExpression: object.b}", NULL},
    {"another variable", "{" WIDGETS ", ruleExpression: obj.a}",
     "ruleExpression: line 1, column 1"},
    {"a message alone", "{" WIDGETS ", lua: return, messageExpression: object.b}", "needs a rule"},
    {"a misspelt field", "{" WIDGETS ", conditon: Ready}", "conditon: unknown field"},
    {"a number", "{" WIDGETS ", lua: 1}", "lua: not a string"},
    {"bad syntax", "{" WIDGETS ", lua: \"\\nif then\"}", "lua: script:2: "},
    {"bytecode", "{" WIDGETS ", lua: \"\\eLuaT\"}", "binary chunk"},
};

static void check_check(void **state)
{
    const CheckCase *c = *state;
    AUTO_JSON json_t *rule = parse_yaml(c->rule);
    Err err = {0};
    assert_int_equal(health_rule_check(rule, &err), !c->error);
    assert_contains(err.text, c->error);
    assert_true(!c->error || err.kind == ERR_INPUT);
}

typedef struct {
    const char *name, *group, *plural, *found, *version;
} FindCase;

static const FindCase find_cases[] = {
    {"the first wins", "a.io", "widgets", "First", "v2"},
    {"any plural, any version", "a.io", "gears", "Rest", NULL},
    {"a group by its ending", "x.b.io", "gears", "Family", "v1"},
    {"an ending starts at a dot", "xb.io", "gears", NULL, NULL},
    {"the core group", "", "pods", "Core", "v1"},
    {"a plural of another group", "c.io", "pods", NULL, NULL},
};

static void check_find(void **state)
{
    const FindCase *c = *state;
    AUTO_JSON json_t *rules =
        parse_yaml("- {apiVersion: a.io/v2, resources: [nuts, widgets], condition: First}\n"
                   "- {apiVersion: a.io/*, resources: ['*'], condition: Rest}\n"
                   "- {apiVersion: '*.b.io/v1', resources: [gears], condition: Family}\n"
                   "- {apiVersion: v1, resources: [pods], condition: Core}\n");
    AUTO_JSON json_t *rule =
        health_rule_for(rules, &(HealthSubject){c->group, "v1", c->plural, "Kind"});
    assert_string_equal(json_text(rule, "condition"), str_or(c->found, ""));
    assert_string_equal(str_or(health_rule_version(rule), "any"), str_or(c->version, "any"));
}

static const struct TrialCase {
    const char *name, *script, *error;
} trials[] = {
    {"an error is fine", "return obj.status.a.b", NULL},
    {"whatever it says", "error('the script went over there')", NULL},
    {"an endless loop is not", "while true do end", "lua: the script "},
};

static void check_trial(void **state)
{
    const struct TrialCase *c = *state;
    AUTO_JSON json_t *rule =
        json_pack("{s:s,s:[s],s:s}", "apiVersion", "v1", "resources", "pods", "lua", c->script);
    Err err;
    assert_int_equal(health_rule_try(rule, &err), !c->error);
    assert_true(!c->error || str_starts(err.text, c->error));
}

int main(void)
{
    return RUN_TABLE(assess_cases, check_assess) + RUN_TABLE(check_cases, check_check) +
           RUN_TABLE(find_cases, check_find) + RUN_TABLE(trials, check_trial);
}
