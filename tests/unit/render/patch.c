#include "manifest/testing.h"
#include "render/mutate/mutation.h"

typedef struct {
    const char *name, *spec, *change;
    const char *want; /* the new spec; or if it does not start with {, part of the error */
} Case;

static void expect(const Case *c, const char *api_version_and_kind, const char *mutation)
{
    AUTO_FREE char *object_text =
        xasprintf("{%s, metadata: {name: web}, spec: %s}", api_version_and_kind, c->spec);
    AUTO_JSON json_t *object = parse_yaml(object_text);
    AUTO_JSON json_t *mutations = json_pack("[o]", parse_yaml(mutation));
    AUTO_JSON json_t *untouched = json_deep_copy(mutations);
    Err err = {0};
    bool matched = false;
    bool ok = mutations_check(mutations, &err) &&
              mutations_apply(mutations, object, "shop", &matched, &err);
    assert_true(json_equal(mutations, untouched));
    if (*c->want == '{') {
        assert_string_equal(err.text, "");
        assert_same_value(json_at(object, "spec"), c->want);
        assert_int_equal(matched, !str_starts(c->name, "no match"));
        return;
    }
    assert_false(ok);
    assert_int_equal(err.kind, ERR_INPUT);
    assert_contains(err.text, c->want);
    assert_false(str_contains(err.text, "hunter2"));
}

#define POD "apiVersion: v1, kind: Pod"
#define TWICE "{op: copy, from: /spec, path: /spec/a/-}, "
#define TEN(text) text text text text text text text text text text

static const Case operations[] = {
    {"add sets or replaces a key", "{a: 1}",
     "{op: add, path: /spec/a, value: 2}, {op: add, path: /spec/b, value: null}",
     "{a: 2, b: null}"},
    {"add inserts and appends", "{a: [x]}",
     "{op: add, path: /spec/a/0, value: w}, {op: add, path: /spec/a/-, value: yy},"
     "{op: add, path: /spec/a/3, value: z}",
     "{a: [w, x, yy, z]}"},
    {"escapes", "{}", "{op: add, path: /spec/a~1b~01, value: 1}, {op: add, path: /spec/, value: 2}",
     "{a/b~1: 1, '': 2}"},
    {"remove and replace", "{a: [1, 2, 3], b: 1}",
     "{op: remove, path: /spec/a/1}, {op: replace, path: /spec/a/1, value: 4},"
     "{op: remove, path: /spec/b}",
     "{a: [1, 4]}"},
    {"move removes first", "{a: [1, 2, 3]}", "{op: move, from: /spec/a/0, path: /spec/a/2}",
     "{a: [2, 3, 1]}"},
    {"move over its parent", "{a: {b: 1}}", "{op: move, from: /spec/a/b, path: /spec/a}", "{a: 1}"},
    {"a copy is its own", "{a: {}}",
     "{op: copy, from: /spec/a, path: /spec/b}, {op: add, path: /spec/b/c, value: 1}",
     "{a: {}, b: {c: 1}}"},
    {"a value is not shared with the patch", "{}",
     "{op: add, path: /spec/a, value: []}, {op: add, path: /spec/a/-, value: 1}", "{a: [1]}"},
    {"test compares numbers by value", "{a: [1]}", "{op: test, path: /spec/a, value: [1.0]}",
     "{a: [1]}"},
    {"the whole object", "{a: 1}",
     "{op: replace, path: '', value: {" POD ", metadata: {name: web}, spec: {}}}", "{}"},
    {"the namespace that it gets anyway", "{}", "{op: add, path: /metadata/namespace, value: shop}",
     "{}"},
    {"a failed test quotes nothing", "{a: hunter2}", "{op: test, path: /spec/a, value: hunter22}",
     "mutations[0].patches[0]: test /spec/a: the object has another value"},
    {"no parent", "{}", "{op: add, path: /spec/a/b, value: hunter2}", "there is no /spec/a"},
    {"nothing to replace", "{}", "{op: replace, path: /spec/a, value: 1}", "there is no /spec/a"},
    {"nothing after the end", "{a: [1]}", "{op: remove, path: /spec/a/-}", "there is no /spec/a/-"},
    {"past the end", "{a: [1]}", "{op: add, path: /spec/a/2, value: 1}", "has only 1 item"},
    {"a leading zero", "{a: [1, 2]}", "{op: remove, path: /spec/a/01}", "takes an index"},
    {"through a scalar", "{a: hunter2}", "{op: remove, path: /spec/a/b}", "/spec/a is a string"},
    {"into itself", "{}", "{op: move, from: /spec, path: /spec/a}", "inside what is moved"},
    {"no slash", "{}", "{op: remove, path: spec}", "patches[0].path: does not start with /"},
    {"a bad escape", "{}", "{op: remove, path: /a~b}", "write ~ as ~0"},
    {"no value", "{}", "{op: add, path: /a}", "patches[0].value: missing"},
    {"no from", "{}", "{op: copy, path: /a}", "patches[0].from: missing"},
    {"an unknown op", "{}", "{op: set, path: /a}", "op: \"set\" is not add"},
    {"a new name", "{}", "{op: add, path: /metadata/name, value: db}", "change metadata.name"},
    {"a new kind", "{}", "{op: remove, path: /kind}", "may not change kind"},
    {"a new version", "{}", "{op: add, path: /apiVersion, value: v2}", "change apiVersion"},
    {"a new namespace", "{}", "{op: add, path: /metadata/namespace, value: b}",
     "change metadata.namespace"},
    {"doubling", "{a: []}", TEN(TWICE TWICE TWICE), "over 4 MiB"},
    {"deepening", "{}",
     TEN(TEN("{op: add, path: /b, value: {c: {}}}, {op: move, from: /spec, path: /b/c/d},"
             "{op: move, from: /b, path: /spec},")),
     "nested over 200 deep"},
};

static void check_operations(void **state)
{
    const Case *c = *state;
    AUTO_FREE char *mutation = xasprintf("{type: jsonPatch, target: {}, patches: [%s]}", c->change);
    expect(c, POD, mutation);
}

/* Where kubectl is the measure, tests/e2e/render/test_mutations.py asks kubectl. */
static const Case merges[] = {
    {"a port gains a protocol", "{containers: [{name: a, ports: [{containerPort: 53}]}]}",
     "{containers: [{name: a, ports: [{containerPort: 53, protocol: UDP}]}]}",
     "{containers: [{name: a, ports: [{containerPort: 53, protocol: UDP}, {containerPort: 53}]}]}"},
    {"a deleted mapping is gone", "{affinity: {a: 1}}", "{affinity: {$patch: delete}}", "{}"},
    {"no directive reaches the object", "{}",
     "{volumes: [{name: a, $patch: delete}, {name: b, x: null, $retainKeys: [name]}]}",
     "{volumes: [{name: b}]}"},
    {"an item without its key", "{containers: [{name: a}]}",
     "{containers: [{name: a, env: [{value: hunter2}]}]}",
     "mutations[0].inline[0]: spec.containers[0].env: an item has no name"},
    {"an unknown directive", "{}", "{$patch: hunter2}", "spec: $patch is not delete"},
    {"delete in a plain list", "{}", "{tolerations: [{key: a, $patch: delete}]}",
     "merged by a key"},
    {"a key that is not retained", "{}", "{a: 1, $retainKeys: [b]}", "a is set, but is not in"},
};

static void check_merge(void **state)
{
    const Case *c = *state;
    AUTO_FREE char *mutation =
        xasprintf("{type: strategicMergePatch, target: {}, inline: [{spec: %s}]}", c->change);
    expect(c, POD, mutation);
}

#define NAMING(identity) "{" identity ", spec: {a: 1}}"

static const Case inlines[] = {
    {"a mapping", "{}", NAMING("kind: Pod, metadata: {name: web}"), "{a: 1}"},
    {"documents in a string", "{}",
     "\"kind: Pod\\nmetadata: {name: db}\\nspec: {b: 1}\\n---\\n"
     "kind: Pod\\nmetadata: {name: web, namespace: shop}\\nspec: {a: 1}\"",
     "{a: 1}"},
    {"no match by name", "{}", NAMING("kind: Pod, metadata: {name: db}"), "{}"},
    {"no match by group", "{}", NAMING("apiVersion: a.io/v1, kind: Pod, metadata: {name: web}"),
     "{}"},
    {"no match by namespace", "{}", NAMING("kind: Pod, metadata: {name: web, namespace: b}"), "{}"},
    {"no name", "{}", NAMING("kind: Pod"), "inline[0]: needs a kind and a metadata.name"},
    {"broken YAML", "{}", "'a: [hunter2'", "mutations[0].inline[0]:"},
    {"an empty string", "{}", "''", "inline[0]: empty"},
    {"a list", "{}", "'[1]'", "inline[0]: a list, not a mapping"},
    {"deleting the object", "{}", "{kind: Pod, metadata: {name: web}, $patch: delete}",
     "cannot delete the whole object"},
    {"replacing its identity away", "{}", "{kind: Pod, metadata: {name: web}, $patch: replace}",
     "may not change apiVersion"},
};

static void check_inline(void **state)
{
    const Case *c = *state;
    AUTO_FREE char *mutation = xasprintf("{type: strategicMergePatch, inline: [%s]}", c->change);
    expect(c, POD, mutation);
}

static void long_lists_are_not_compared_for_ever(void **state)
{
    (void)state;
    AUTO_BUF Buf list = {0};
    for (int i = 0; i < 2000; i++)
        buf_addf(&list, "{name: n%d},", i);
    AUTO_FREE char *spec = xasprintf("{volumes: [%s]}", list.data);
    check_merge((void *[]){&(Case){"", spec, spec, "spec.volumes: the patches for one object"}});
}

static void a_custom_kind_gets_a_json_merge(void **state)
{
    (void)state;
    expect(&(Case){"", "{containers: [{name: a}], b: {c: 1, d: 1}}", NULL,
                   "{containers: [{name: b, e: null}], b: {d: 1}}"},
           "apiVersion: a.io/v1, kind: Pod",
           "{type: strategicMergePatch, target: {},"
           " inline: [{spec: {containers: [{name: b, e: null}], b: {c: null}}}]}");
}

static void patches_are_described(void **state)
{
    (void)state;
    AUTO_JSON json_t *mutations = parse_yaml(
        "- {type: jsonPatch, target: {kind: Pod}, patches: [{op: remove, path: /a}, {}]}\n"
        "- type: strategicMergePatch\n"
        "  inline: [{kind: Pod, metadata: {name: a}}, '{kind: Job, metadata: {name: b}}']");
    AUTO_BUF Buf text = {0};
    for (size_t i = 0; i < 2; i++) {
        mutation_describe_target(json_array_get(mutations, i), &text);
        buf_adds(&text, ": ");
        mutation_describe_change(json_array_get(mutations, i), &text);
        buf_adds(&text, ". ");
    }
    assert_string_equal(text.data,
                        "every Pod: remove /a and 1 more. Pod a, Job b: merge 2 patches. ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(long_lists_are_not_compared_for_ever),
        cmocka_unit_test(a_custom_kind_gets_a_json_merge),
        cmocka_unit_test(patches_are_described),
    };
    return RUN_TABLE(operations, check_operations) + RUN_TABLE(merges, check_merge) +
           RUN_TABLE(inlines, check_inline) + cmocka_run_group_tests(tests, NULL, NULL);
}
