#include "manifest/testing.h"

#include "manifest/template.h"

#define CLUSTER                                                                                    \
    "metadata:\n"                                                                                  \
    "  name: berlin\n"                                                                             \
    "  namespace: shops\n"                                                                         \
    "  labels: {tier: canary, topology.kubernetes.io/region: eu-1, blank: ''}\n"                   \
    "spec:\n"                                                                                      \
    "  metadata: {tills: '12', loop: '{{ .Cluster.name }}', quoted: 'a\": [b', debug: 'false',\n"  \
    "    ratio: '0.5', hosts: '[a, {b: 1}]', country: 'no', zip: '010'}\n"

typedef struct {
    const char *name, *value, *want;
} Case;

static Case filled[] = {
    {"name and namespace", "'{{ .Cluster.namespace }}/{{ .Cluster.name }}!'", "shops/berlin!"},
    {"a label", "'{{ .Cluster.labels.tier }}'", "canary"},
    {"a key with dots and a slash", "'{{ .Cluster.labels.topology.kubernetes.io/region }}'",
     "eu-1"},
    {"an empty label", "'a{{ .Cluster.labels.blank }}b'", "ab"},
    {"no spaces", "'{{.Cluster.name}}'", "berlin"},
    {"any spaces", "\"{{\\t .Cluster.name\\n  }}\"", "berlin"},
    {"digits stay a string", "'{{ .Cluster.metadata.tills }}'", "'12'"},
    {"what is put in is not filled", "'{{ .Cluster.metadata.loop }}'", "'{{ .Cluster.name }}'"},
    {"nor parsed", "{a: '{{ .Cluster.metadata.quoted }}'}", "{a: 'a\": [b'}"},
    {"keys", "{'{{ .Cluster.name }}.conf': 1}", "{berlin.conf: 1}"},
    {"deep values", "{a: [{b: ['{{ .Cluster.name }}']}]}", "{a: [{b: [berlin]}]}"},
    {"other types", "[1, 1.5, true, null, {}, []]", "[1, 1.5, true, null, {}, []]"},
    {"others' braces", "'{{ $labels.pod }} in {{ .Cluster.name }}: {{ .Values.x }}'",
     "'{{ $labels.pod }} in berlin: {{ .Values.x }}'"},
    {"a longer word", "'{{ .ClusterName }}'", "'{{ .ClusterName }}'"},
    {"others' unclosed braces", "'{{ a {{ .Cluster.name }} {{'", "'{{ a berlin {{'"},
    {"a boolean", "{a: '{{ .Cluster.metadata.debug | bool }}'}", "{a: false}"},
    {"an integer", "['{{.Cluster.metadata.tills|int}}']", "[12]"},
    {"a fraction", "'{{ .Cluster.metadata.ratio | float }}'", "0.5"},
    {"a list", "'{{ .Cluster.metadata.hosts | fromYaml }}'", "[a, {b: 1}]"},
    {"inside a third brace", "'{{{ .Cluster.name }}}'", "'{berlin}'"},
};

static Case refused[] = {
    {"a missing label", "{a: [x, {b: '{{ .Cluster.labels.zone }}'}]}",
     "a[1].b: Cluster berlin has no label \"zone\""},
    {"a missing key", "{z: 1, a: '{{ .Cluster.metadata.name }}'}",
     "a: Cluster berlin has no spec.metadata key \"name\""},
    {"an unknown field", "{a: '{{ .Cluster.nmae }}'}", "a: \".Cluster.nmae\" is not .Cluster.name"},
    {"no field", "{a: '{{ .Cluster }}'}", "a: \".Cluster\" is not"},
    {"no key", "{a: '{{ .Cluster.labels }}'}", "a: \".Cluster.labels\" is not"},
    {"a pipeline", "{a: '{{ .Cluster.name | upper }}'}", "a: .Cluster.name: \"upper\" is not bool"},
    {"no is no boolean", "['{{ .Cluster.metadata.country | bool }}']",
     "[0]: .Cluster.metadata.country: its value is not true or false"},
    {"a leading zero", "['{{ .Cluster.metadata.zip | int }}']",
     "[0]: .Cluster.metadata.zip: its value is not an integer"},
    {"a fraction is not cut", "['{{ .Cluster.metadata.ratio | int }}']",
     "[0]: .Cluster.metadata.ratio: its value is not an integer"},
    {"text before a typed value", "['x{{ .Cluster.metadata.tills | int }}']",
     "[0]: .Cluster.metadata.tills: a placeholder with"},
    {"text after a typed value", "['{{ .Cluster.metadata.tills | int }} ']",
     "[0]: .Cluster.metadata.tills: a placeholder with"},
    {"a typed key", "{'{{ .Cluster.metadata.tills | int }}': 1}",
     "{{ .Cluster.metadata.tills | int }}: .Cluster.metadata.tills: a placeholder with"},
    {"no end", "['{{ .Cluster.name }']", "[0]: \"{{\" is not closed"},
    {"in a key", "{a: {'{{ .Cluster.x }}': 1}}", "a.{{ .Cluster.x }}: \".Cluster.x\" is not"},
    {"keys that meet", "{berlin: 1, '{{ .Cluster.name }}': 2}",
     "{{ .Cluster.name }}: two keys become \"berlin\""},
};

static void check_filled(void **state)
{
    const Case *row = *state;
    AUTO_JSON json_t *cluster = parse_yaml(CLUSTER);
    AUTO_JSON json_t *value = parse_yaml(row->value);
    Err err;
    AUTO_JSON json_t *got = template_fill(value, cluster, &err);
    if (!got)
        fail_msg("%s", err.text);
    assert_same_value(got, row->want);
    assert_same_value(value, row->value);
}

static void check_refused(void **state)
{
    const Case *row = *state;
    AUTO_JSON json_t *cluster = parse_yaml(CLUSTER);
    AUTO_JSON json_t *value = parse_yaml(row->value);
    Err err;
    assert_null(template_fill(value, cluster, &err));
    assert_int_equal(err.kind, ERR_INPUT);
    if (!str_starts(err.text, row->want))
        fail_msg("%s", err.text);
}

static void the_limit_counts_all_strings_together(void **state)
{
    (void)state;
    AUTO_FREE char *large = xasprintf("%*s", (int)MIB, "");
    AUTO_JSON json_t *cluster = json_pack("{s{s{ss}}}", "spec", "metadata", "large", large);
    const char *placeholder = "{{ .Cluster.metadata.large }}";
    AUTO_JSON json_t *value = json_pack("[ss]", placeholder, placeholder);
    Err err;
    AUTO_JSON json_t *fits = template_fill(value, cluster, &err);
    assert_non_null(fits);
    json_array_append_new(value, json_string("x"));
    assert_null(template_fill(value, cluster, &err));
    assert_string_equal(err.text, "[2]: the filled template is larger than 2 MiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_limit_counts_all_strings_together)};
    return RUN_TABLE(filled, check_filled) + RUN_TABLE(refused, check_refused) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
