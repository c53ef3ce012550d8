#include "render/mutate/mutation.h"
#include "manifest/testing.h"

#define WAVE(settings) "[{type: syncWave, waveStrategy: {" settings "}}]"
#define SERVICE "{apiVersion: v1, kind: Service, metadata: {name: web}}"

typedef struct {
    const char *name, *mutations, *error;
} Refusal;

static const Refusal refusals[] = {
    {"no list", "{}", "mutations: a mapping, not a list"},
    {"no mapping", "[3]", "mutations[0]: a number, not a mapping"},
    {"no type", "[{}]", "mutations[0].type: missing"},
    {"an unknown type", "[{type: syncWave, waveStrategy: {}}, {type: wave}]",
     "mutations[1].type: \"wave\" is not syncWave"},
    {"an unknown field", "[{type: syncWave, wave: 1}]", "mutations[0].wave: unknown field"},
    {"no settings", "[{type: syncWave}]", "mutations[0].waveStrategy: missing"},
    {"an unknown target field", "[{type: syncWave, target: {apiVersion: v1}}]",
     "mutations[0].target.apiVersion: unknown field; the fields are group, version, kind"},
    {"a numeric name", "[{type: syncWave, target: {name: 1}}]",
     "mutations[0].target.name: a number"},
    {"an unknown setting", WAVE("number: 1"), "mutations[0].waveStrategy.number: unknown field"},
    {"a quoted wave", WAVE("wave: '1'"), "mutations[0].waveStrategy.wave: not a 32-bit integer"},
    {"a huge wave", WAVE("wave: 2147483648"), "mutations[0].waveStrategy.wave: not a 32-bit"},
    {"a bad strategy", WAVE("strategy: wait"), "mutations[0].waveStrategy.strategy: \"wait\""},
    {"a bad timeout", WAVE("timeout: soon"), "mutations[0].waveStrategy.timeout: \"soon\""},
};

static void check_refusal(void **state)
{
    const Refusal *row = *state;
    AUTO_JSON json_t *mutations = parse_yaml(row->mutations);
    Err err;
    assert_false(mutations_check(mutations, &err));
    assert_int_equal(err.kind, ERR_INPUT);
    assert_contains(err.text, row->error);
}

typedef struct {
    const char *target, *description;
    bool matches; /* Service web, in namespace shop */
} Target;

static const Target targets[] = {
    {"{}", "every object", true},
    {"{group: '', version: v1, kind: Service}", "every Service", true},
    {"{kind: Service, name: web, namespace: shop}", "Service web in shop", true},
    {"{name: web, kind: ''}", "any object named web", true},
    {"{group: apps}", "every object of group apps", false},
    {"{version: v2}", "every object at version v2", false},
    {"{kind: Pod}", "every Pod", false},
    {"{kind: Service, name: db}", "Service db", false},
    {"{namespace: default}", "every object in default", false},
};

static void check_target(void **state)
{
    const Target *row = *state;
    AUTO_JSON json_t *mutations = parse_yaml(WAVE("wave: 1"));
    json_object_set_new(json_array_get(mutations, 0), "target", parse_yaml(row->target));
    AUTO_JSON json_t *object = parse_yaml(SERVICE);
    Err err;
    bool matched = false;
    assert_true(mutations_check(mutations, &err));
    assert_true(mutations_apply(mutations, object, "shop", &matched, &(Err){0}));
    assert_int_equal(matched, row->matches);
    assert_int_equal(json_at(object, "metadata.annotations") != NULL, row->matches);
    AUTO_BUF Buf text = {0};
    mutation_describe_target(json_array_get(mutations, 0), &text);
    assert_string_equal(buf_text(&text), row->description);
}

static void an_empty_group_is_the_core_group(void **state)
{
    (void)state;
    AUTO_JSON json_t *mutations =
        parse_yaml("[{type: syncWave, target: {group: '', kind: Service}, waveStrategy: {}},"
                   " {type: syncWave, target: {kind: Service}, waveStrategy: {}}]");
    AUTO_JSON json_t *object = parse_yaml("{apiVersion: x.dev/v1, kind: Service, metadata: {}}");
    bool matched[2] = {false};
    assert_true(mutations_apply(mutations, object, "", matched, &(Err){0}));
    assert_false(matched[0]);
    assert_true(matched[1]);
}

static void a_later_mutation_overrides_the_whole_rule(void **state)
{
    (void)state;
    AUTO_JSON json_t *first =
        parse_yaml(WAVE("wave: -1, strategy: waitForHealthyWithTimeout, timeout: 90s"));
    AUTO_JSON json_t *second = parse_yaml(WAVE("wave: 2"));
    AUTO_JSON json_t *object = parse_yaml("metadata: {annotations: {k: v}}");
    const json_t *annotations = json_at(object, "metadata.annotations");
    bool matched = false;
    assert_true(mutations_apply(first, object, "", &matched, &(Err){0}));
    assert_same_value(annotations,
                      "{k: v, convoy.kumodo.io/sync-wave: '-1', convoy.kumodo.io/sync-timeout: 90s,"
                      " convoy.kumodo.io/sync-strategy: waitForHealthyWithTimeout}");
    assert_true(mutations_apply(second, object, "", &matched, &(Err){0}));
    assert_same_value(annotations, "{k: v, convoy.kumodo.io/sync-wave: '2',"
                                   " convoy.kumodo.io/sync-strategy: waitForApplied}");
    AUTO_BUF Buf text = {0};
    mutation_describe_change(json_array_get(first, 0), &text);
    assert_string_equal(buf_text(&text), "wave -1, waitForHealthyWithTimeout, timeout 90s");
}

static void broken_annotations_are_not_papered_over(void **state)
{
    (void)state;
    AUTO_JSON json_t *mutations = parse_yaml(WAVE("wave: 1"));
    AUTO_JSON json_t *object = parse_yaml("metadata: {annotations: [k]}");
    bool matched = false;
    assert_true(mutations_apply(mutations, object, "", &matched, &(Err){0}));
    assert_same_value(object, "metadata: {annotations: [k]}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_group_is_the_core_group),
        cmocka_unit_test(a_later_mutation_overrides_the_whole_rule),
        cmocka_unit_test(broken_annotations_are_not_papered_over),
    };
    return RUN_TABLE(refusals, check_refusal) + RUN_TABLE(targets, check_target) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
