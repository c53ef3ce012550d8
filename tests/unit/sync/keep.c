#include "sync/object/keep.h"
#include "manifest/yaml/yaml.h"
#include "unit.h"

typedef struct {
    const char *name, *rule, *rendered, *live;
    const char *owned; /* by the manager "them"; "" for no managedFields */
    const char *want;
    bool in_atomic;
} Case;

#define KEYED "{'f:l': {'k:{\"k\":\"a\"}': {'f:v': {}}, 'k:{\"k\":\"b\"}': {'f:k': {}}}}"

static const Case cases[] = {
    {"an ignored field gets its live value", "jsonPointers: [/a]", "{a: 1, b: 1}", "{a: 2, b: 2}",
     "", "{a: 2, b: 1}", false},
    {"one that was removed stays away", "jsonPointers: [/m/a]", "{m: {a: 1, b: 1}}", "{m: {}}", "",
     "{m: {b: 1}}", false},
    {"also with its mapping", "jsonPointers: [/m/a]", "{m: {a: 1}}", "{}", "", "{}", false},
    {"what others have added is not claimed", "jsonPointers: [/m]", "{m: {a: 1}}",
     "{m: {a: 2, b: 2}}", "", "{m: {a: 2}}", false},
    {"unless it has one owner as a whole", "jsonPointers: [/m/b]", "{m: {a: 1}}",
     "{m: {a: 2, b: 2}}", "{'f:m': {}}", "{m: {a: 1, b: 2}}", true},
    {"escapes in a pointer", "jsonPointers: [/a~1b~0]", "{a/b~: 1}", "{a/b~: 2}", "", "{a/b~: 2}",
     false},
    {"elements pair up by their keys", "jqPathExpressions: ['.l[].v']", "{l: [{k: a, v: 1}]}",
     "{l: [{k: b, v: 3}, {k: a, v: 2}]}", KEYED, "{l: [{k: a, v: 2}]}", false},
    {"a selected element that was removed stays away",
     "jqPathExpressions: ['.l[] | select(.k == \"c\")']", "{l: [{k: a}, {k: c}]}", "{l: [{k: a}]}",
     KEYED, "{l: [{k: a}]}", false},
    {"a new element is written whole", "jqPathExpressions: ['.l[].v']", "{l: [{k: c, v: 1}]}",
     "{l: [{k: a, v: 2}]}", KEYED, "{l: [{k: c, v: 1}]}", false},
    {"a field that was put into a plain list", "jqPathExpressions: ['.l[].m.v']", "{l: [{k: a}]}",
     "{l: [{k: x, m: {v: 2, w: 2}}]}", "{'f:l': {}}", "{l: [{k: a, m: {v: 2}}]}", true},
    {"an element that was put into a plain list",
     "jqPathExpressions: ['.l[] | select(. == \"auto\")']", "{l: [a, b, c]}", "{l: [a, auto, x]}",
     "{'f:l': {}}", "{l: [a, auto, b, c]}", true},
    {"a whole plain list", "jsonPointers: [/l]", "{l: [a]}", "{l: [b, c]}", "{'f:l': {}}",
     "{l: [b, c]}", false},
    {"a manager's fields", "managedFieldsManagers: [them]", "{a: 1, l: [{k: a, v: 1}]}",
     "{a: 2, l: [{k: b}, {k: a, v: 2}]}", KEYED, "{a: 1, l: [{k: a, v: 2}]}", false},
    {"not another's", "managedFieldsManagers: [other]", "{a: 1}", "{a: 2}", "{'f:a': {}}", "{a: 1}",
     false},
    {"the whole object, but for our label", "jsonPointers: ['']",
     "{a: 1, metadata: {labels: {convoy.kumodo.io/owner: us}}}", "{a: 2, metadata: {}}", "",
     "{a: 2, metadata: {labels: {convoy.kumodo.io/owner: us}}}", false},
};

static json_t *yaml(const char *text)
{
    Err err;
    json_t *value = yaml_read_one("case", text, strlen(text), &err);
    assert_non_null(value);
    return value;
}

static void check(void **state)
{
    const Case *c = *state;
    AUTO_JSON json_t *rules = json_pack("[o]", yaml(c->rule));
    AUTO_JSON json_t *body = yaml(c->rendered);
    AUTO_JSON json_t *live = yaml(c->live);
    AUTO_JSON json_t *want = yaml(c->want);
    if (*c->owned)
        json_object_set_new(
            json_ensure(live, "metadata"), "managedFields",
            json_pack("[{s:s,s:o}]", "manager", "them", "fieldsV1", yaml(c->owned)));
    bool in_atomic;
    Err err;
    assert_true(keep_ignored(rules, live, body, &in_atomic, &err));
    AUTO_FREE char *got = json_to_text(body);
    AUTO_FREE char *wanted = json_to_text(want);
    assert_string_equal(got, wanted);
    assert_int_equal(in_atomic, c->in_atomic);
}

int main(void)
{
    return RUN_TABLE(cases, check);
}
