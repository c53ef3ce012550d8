#include "manifest/ignore/jq.h"
#include "manifest/ignore/rules.h"
#include "manifest/ignore/target.h"
#include "manifest/yaml/yaml.h"
#include "unit.h"

static json_t *yaml(const char *text)
{
    Err err;
    json_t *value = yaml_read_one("case", text, strlen(text), &err);
    assert_non_null(value);
    return value;
}

static const char object_text[] =
    "{apiVersion: apps/v1, kind: Deployment, a.b: 1, e: [],"
    " metadata: {name: web, namespace: shop, labels: {tier: db}, annotations: {x/y: z}},"
    " l: [{name: one, port: 1}, {name: two-x}]}";

typedef struct {
    const char *name, *text, *want;
} Case;

/* What is wanted is what jq gives for [path(text)], or a part of the error. */
static const Case programs[] = {
    {"fields", ".metadata.name", "[[\"metadata\",\"name\"]]"},
    {"a missing field has a path", ".no.such", "[[\"no\",\"such\"]]"},
    {"a quoted key", ".\"a.b\"", "[[\"a.b\"]]"},
    {"a key in brackets", ".metadata.annotations[\"x/y\"]",
     "[[\"metadata\",\"annotations\",\"x/y\"]]"},
    {"every element", ".l[]?.name", "[[\"l\",0,\"name\"],[\"l\",1,\"name\"]]"},
    {"a dot before brackets", ".l.[0]", "[[\"l\",0]]"},
    {"an index from the end", ".l[-1]", "[[\"l\",1]]"},
    {"no list, no elements", ".none[]?.name", "[]"},
    {"select by equality", ".l[] | select(.name == \"one\") | .port", "[[\"l\",0,\"port\"]]"},
    {"a step after select", ".l[] | select(.port != null).port", "[[\"l\",0,\"port\"]]"},
    {"a regular expression", ".l[] | select(.name|test(\"two-.\"))", "[[\"l\",1]]"},
    {"not", ".l[] | select(.name | startswith(\"on\") | not)", "[[\"l\",1]]"},
    {"and binds before or", ".l[] | select(.port == 1.0 or has(\"name\") and false)",
     "[[\"l\",0]]"},
    {"an empty list", ".e | select(. == [])", "[[\"e\"]]"},
    {"length", ".l, .e | select(length == 0)", "[[\"e\"]]"},
    {"a group", ".metadata | (.name, .namespace)",
     "[[\"metadata\",\"name\"],[\"metadata\",\"namespace\"]]"},
    {"the whole object", ". | select(.kind | contains(\"ploy\"))", "[[]]"},
    {"an unknown function", ".l | map(.name)", "\"map(.name)\" is not in the supported part"},
    {"recursion", "..", "is not in the supported part"},
    {"a dash needs quotes", ".metadata.labels.a-b", "\"-b\" is not"},
    {"a comparison is no field", ".kind == \"x\"", "gives a value, and not a field"},
    {"an open bracket", ".l[0", "ends too soon"},
    {"a bad regular expression", "select(test(\"(\"))", "not a regular expression"},
    {"deep nesting", "(((((((((((((((((.a)))))))))))))))))", "nested more than 16"},
    {"an explosion",
     "(.,.,.,.)|(.,.,.,.)|(.,.,.,.)|(.,.,.,.)|(.,.,.,.)|(.,.,.,.)|(.,.,.,.)|(.,.,.,.)|(.,.,.,.)",
     "takes more than"},
};

static void check_program(void **state)
{
    const Case *c = *state;
    Err err;
    AUTO_JSON json_t *object = yaml(object_text);
    AUTO_JSON json_t *program = jq_parse(c->text, &err);
    AUTO_JSON json_t *paths = program ? jq_paths(program, object, &err) : NULL;
    AUTO_FREE char *got = paths ? json_to_text(paths) : NULL;
    if (*c->want == '[')
        assert_string_equal(got ?: err.text, c->want);
    else
        assert_contains(got ?: err.text, c->want);
}

static const Case targets[] = {
    {"an empty one matches all", "{}", "yes"},
    {"every part", "{group: apps, version: v1, kind: Deployment, name: web, namespace: shop}",
     "yes"},
    {"a pattern", "{kind: (Deployment|StatefulSet), name: w.*}", "yes"},
    {"it must match the whole", "{name: we|x}", "no"},
    {"the core group is another", "{group: core}", "no"},
    {"labels", "{labelSelector: 'tier in (web, db), !old, tier, other != x'}", "yes"},
    {"all of them", "{labelSelector: 'tier==db,tier notin (db)'}", "no"},
    {"annotations", "{annotationSelector: x/y=z}", "yes"},
    {"a bad selector", "{labelSelector: 'a in b'}", "target.labelSelector: \"a in b\" is not"},
    {"a glob is no pattern", "{kind: '*'}", "target.kind"},
    {"an unknown field", "{kinds: Deployment}", "it takes the strings"},
};

static void check_target(void **state)
{
    const Case *c = *state;
    Err err;
    AUTO_JSON json_t *object = yaml(object_text);
    AUTO_JSON json_t *target = yaml(c->text);
    bool matches, ok = ignore_target_matches(target, object, &matches, &err);
    assert_true(str_starts(!ok       ? err.text
                           : matches ? "yes"
                                     : "no",
                           c->want) ||
                (!ok && strlen(c->want) > 3 && str_contains(err.text, c->want)));
}

static const Case refusals[] = {
    {"a mapping", "{jsonPointers: [/a]}", "ignoreDifferences: not a list"},
    {"a rule without fields", "[{target: {kind: Secret}}]", "[0]: it needs jsonPointers"},
    {"a target that is not under target", "[{kind: Secret, jsonPointers: [/a]}]",
     "[0]: unknown field \"kind\""},
    {"a pointer without a slash", "[{jsonPointers: [/a, spec]}]",
     "[0]: jsonPointers[1]: \"spec\" does not begin with /"},
    {"one pointer for a list", "[{jsonPointers: /a}]", "jsonPointers: not a list"},
    {"a bad expression", "[{jqPathExpressions: ['.a[']}]", "jqPathExpressions[0]: "},
    {"another onSync", "[{jsonPointers: [/a], onSync: keep}]", "onSync: not Keep or Overwrite"},
};

static void check_refusal(void **state)
{
    const Case *c = *state;
    Err err;
    AUTO_JSON json_t *rules = yaml(c->text);
    assert_false(ignore_rules_check(rules, &err));
    assert_contains(err.text, c->want);
}

int main(void)
{
    return RUN_TABLE(programs, check_program) + RUN_TABLE(targets, check_target) +
           RUN_TABLE(refusals, check_refusal);
}
