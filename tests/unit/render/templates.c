/* Templates in mutations, with the real helm. */
#include "sandbox.h"

#include "manifest/testing.h"
#include "render/mutate/expand.h"
#include "render/mutate/mutation.h"

#define RELEASE                                                                                    \
    "{metadata: {name: shop, namespace: team, labels: {tier: web}, annotations: "                  \
    "{note: a, convoy.kumodo.io/sync-requested-at: now}}, spec: {clusterRef: {name: berlin}}}"
#define CLUSTER "{spec: {metadata: {region: eu, name: shadowed, quoted: 'a\"b'}}}"
#define OBJECTS                                                                                    \
    "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, nums: [1000000], data: {old: "         \
    "x}}\n---\n"                                                                                   \
    "{apiVersion: v1, kind: ConfigMap, metadata: {name: b}, nums: [3]}"
#define GO(text) "{type: goTemplate, inline: ['" text "']}"
#define MERGE(text) "{type: strategicMergePatch, target: {}, inline: ['" text "']}"

typedef struct {
    const char *name, *mutations;
    const char *want; /* the data of each object, or "!" and the start of the error */
} Case;

static Case cases[] = {
    {"the Cluster in a merge patch",
     MERGE("data: {old: \"{{ .cluster.name }}-{{.cluster.region}}\"}"),
     "[{old: berlin-eu}, {old: berlin-eu}]"},
    {"a patch that names its object",
     "{type: strategicMergePatch, inline: [{kind: ConfigMap, metadata: {name: b}, "
     "data: {'{{ .self.name }}': '{{ .self.labels.tier }}'}}]}",
     "[{old: x}, {shop: web}]"},
    {"a JSON patch's value stays text",
     "{type: jsonPatch, target: {name: a}, patches: [{op: add, path: /data/old, "
     "value: '{{ .cluster.quoted }}'}]}",
     "[{old: 'a\"b'}, null]"},
    {"templates for others stay",
     MERGE("data: {old: \"{{ $labels.cluster }} {{ .cluster }} {{ request.object.x }}\"}"),
     "[&a {old: '{{ $labels.cluster }} {{ .cluster }} {{ request.object.x }}'}, *a]"},
    {"a missing key prints nothing, and null deletes",
     GO("data: {old: null, zone: \"{{ .cluster.zone }}\"}"), "[{zone: ''}, {zone: ''}]"},
    {"requests are not among the annotations", GO("data: {old: \"{{ keys .self.annotations }}\"}"),
     "[{old: '[note]'}, {old: '[note]'}]"},
    {"numbers are integers, and a template may print nothing",
     GO("{{ $n := index .object.nums 0 }}{{ if gt $n 3 }}data: {old: \"{{ $n }}\"}{{ end }}"),
     "[{old: '1000000'}, null]"},
    {"the object is as earlier mutations leave it",
     MERGE("data: {old: \"{{ .object.metadata.name }}\"}") "," GO(
         "data: {old: \"{{ .object.data.old | upper }}\"}"),
     "[{old: A}, {old: B}]"},
    {"bad syntax", MERGE("{}") ", {type: goTemplate, inline: [\"a: 1\\nb: {{ nope }}\"]}",
     "!mutations[1].inline[0]:2: function \"nope\" not defined"},
    {"a failure", GO("{{ .self.name.x }}"), "!mutations[0].inline[0]:1: at <.self.name.x>:"},
    {"a required key", GO("{{ required \"no zone\" .cluster.zone }}"),
     "!mutations[0].inline[0]: no zone"},
    {"no mapping", GO("{{ .object.kind }}"),
     "!mutations[0], as filled in for ConfigMap a: inline[0]: a string, not a mapping"},
    {"another name", GO("metadata: {name: {{ .self.name }} }"),
     "!mutations[0].inline[0]: a patch may not change metadata.name"},
};

static json_t *expand(const char *list, const char *from, const Render *render, Redactor *secrets,
                      Err *err)
{
    AUTO_JSON json_t *release = parse_yaml(RELEASE);
    AUTO_JSON json_t *cluster = parse_yaml(CLUSTER);
    AUTO_JSON json_t *context = mutation_context(release, cluster);
    AUTO_FREE char *text = xasprintf("[%s]", list);
    AUTO_JSON json_t *written = parse_yaml(text);
    AUTO_JSON json_t *mutations = mutations_locate(written, context, err);
    AUTO_BUF Buf held = {0};
    buf_adds(&held, from ?: "");
    for (size_t i = 0; i < json_array_size(mutations); i++)
        assert_true(
            mutation_supply(json_array_get(mutations, i), context, from ? &held : NULL, err));
    return mutations ? mutations_expand(mutations, render, "team", false, secrets, err) : NULL;
}

static void check(void **state)
{
    const Case *row = *state;
    Err err;
    AUTO_RENDER Render render = {0};
    assert_ok(render_add_text(&render, "all.yaml", OBJECTS, strlen(OBJECTS), &err), err);
    AUTO_JSON json_t *mutations = expand(row->mutations, NULL, &render, &(Redactor){0}, &err);
    bool ok = mutations && mutations_check(mutations, &err), matched[2] = {0};
    AUTO_JSON json_t *got = json_array();
    for (size_t i = 0; ok && i < render.count; i++) {
        AUTO_JSON json_t *object = parse_yaml(render.objects[i].json);
        ok = mutations_apply(mutations, object, "team", matched, &err);
        json_array_append(got, json_at(object, "data") ?: json_null());
    }
    if (ok == (*row->want == '!') || (!ok && !str_starts(err.text, row->want + 1)))
        fail_msg("%s", ok ? "accepted" : err.text);
    if (ok)
        assert_same_value(got, row->want);
}

static void the_values_in_a_secret_are_masked(void **state)
{
    (void)state;
    Err err;
    CLEANUP(redactor_free) Redactor secrets = {0};
    AUTO_JSON json_t *mutations =
        expand("{type: goTemplate, from: {kind: Secret, name: '{{ .cluster.name }}-a', path: b}}",
               "env: [{name: TOKEN, value: 'key-{{ .self.name }}'}]", &(Render){0}, &secrets, &err);
    assert_ok(mutations, err);
    assert_string_equal(json_text(json_array_get(mutations, 0), "from.name"), "berlin-a");
    AUTO_FREE char *masked = redactor_mask(&secrets, "TOKEN is key-shop");
    assert_string_equal(masked, "TOKEN is ***");
}

static int all_tests(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_values_in_a_secret_are_masked)};
    return RUN_TABLE(cases, check) + cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
    return sandbox_run(all_tests);
}
