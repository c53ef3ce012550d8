#include "control/fleet/generate/generate.h"
#include "control/fleet/generate/find.h"
#include "manifest/template.h"
#include "manifest/yaml/yaml.h"
#include "sandbox.h"

static const char *const files[][2] = {
    {"apps/web/a.yaml", ""},
    {"apps/My_DB/a.yaml", ""},
    {"apps/old/a.yaml", ""},
    {"apps/.hidden/a.yaml", ""},
    {"apps/README", ""},
    {"envs/east/config.yaml", "size: 1"},
    {"envs/west/deep/config.yaml", "{\"size\": 2, \"a.b\": {\"c\": [true]}}"},
    {"lists/teams.yaml", "[{name: a}, {name: b}]"},
    {"bad/broken.yaml", "a: ["},
    {"bad/good.yaml", "a: 1"},
    {"bad/text.txt", "words"},
};

typedef struct {
    const char *name, *generators;
    const char *shown; /* a key of the items */
    const char *want;  /* cluster:name=value of each */
    const char *fault;
} Case;

#define EAST ", cluster: east"
#define DIRS(paths) "directories: {paths: [" paths "]}"
#define FILES(path) "files: {paths: [{path: '" path "'}]}"

static const Case cases[] = {
    {"a list is multiplied by the Clusters", "[{list: {elements: [{name: A, v: 1}]}}]", "v",
     "east:a=1 west:a=1", ""},
    {"generators add up",
     "[{list: {elements: [{name: a}]}" EAST "}, {list: {elements: [{name: b}]}" EAST "}]", "name",
     "east:a=a east:b=b", ""},
    {"an item may name its Cluster",
     "[{list: {elements: [{name: a, to: west}]}, cluster: '{{ .Item.to }}'}]", "to", "west:a=west",
     ""},
    {"an unknown Cluster is a fault, and the others go on",
     "[{list: {elements: [{to: north}, {to: west}]}, cluster: '{{ .Item.to }}'}]", "to",
     "west:=west", "spec.generators[0].cluster: the Fleet selects no Cluster \"north\""},
    {"a selector alone gives its Clusters values",
     "[{clusterSelector: {matchLabels: {tier: one}}, values: {t: '{{ .Cluster.labels.tier }}'}}]",
     "values.t", "east:=one", ""},
    {"folders, without exclusions, hidden ones and files",
     "[{" DIRS("{path: apps/old, exclude: true}, {path: ./apps/*/}") EAST "}]", "path.basename",
     "east:apps-my-db=My_DB east:apps-web=web", ""},
    {"a star stays within a name", "[{" DIRS("{path: '*s/w*'}") EAST "}]", "path.segments.1",
     "east:apps-web=web east:envs-west=west", ""},
    {"files at any depth", "[{" FILES("envs/**/config.yaml") EAST "}]", "size",
     "east:envs-east-config=1 east:envs-west-deep-config=2", ""},
    {"a file's path is its folder", "[{" FILES("envs/*/config.yaml") EAST "}]", "path.path",
     "east:envs-east-config=envs/east", ""},
    {"keys may hold dots", "[{" FILES("envs/west/*/*") EAST "}]", "a.b.c.0",
     "east:envs-west-deep-config=true", ""},
    {"a file may list items", "[{" FILES("lists/*") EAST "}]", "path.filenameNormalized",
     "east:lists-teams-a=teams.yaml east:lists-teams-b=teams.yaml", ""},
    {"a broken file hides no other", "[{" FILES("bad/*.yaml") EAST "}]", "a", "east:bad-good=1",
     "spec.generators[0].files: bad/broken.yaml:"},
    {"a file must hold mappings", "[{" FILES("bad/*.txt") "}]", "a", "",
     "bad/text.txt: not a mapping"},
    {"a pattern stays in the source", "[{" FILES("../*") "}]", "a", "", "paths[0]: \"../*\""},
    {"a pattern may read the Cluster", "[{" FILES("envs/{{ .Cluster.name }}/**/*.yaml") "}]",
     "size", "east:envs-east-config=1 west:envs-west-deep-config=2", ""},
    {"a selector filters items",
     "[{" DIRS("{path: apps/*}") ", selector: {matchLabels: {path.basename: web}}" EAST "}]",
     "path.path", "east:apps-web=apps/web", ""},
    {"a matrix passes each item on",
     "[{matrix: {generators: [{list: {elements: [{name: x, d: east}, {name: z, d: none}]}}, "
     "{" FILES("envs/{{ .Item.d }}/*") "}]}" EAST "}]",
     "d", "east:x-envs-east-config=east", ""},
    {"two paths in a matrix need a prefix",
     "[{matrix: {generators: [{" DIRS("{path: apps/web}") "}, {" FILES("lists/*") "}]}}]", "a", "",
     "generators[1].files: an earlier generator of the matrix also gives \"path\""},
    {"with which they work",
     "[{matrix: {generators: [{directories: {paths: [{path: apps/web}], pathParamPrefix: app}}, "
     "{" FILES("bad/good.yaml") "}]}" EAST "}]",
     "app.path.basename", "east:apps-web-bad-good=web", ""},
    {"one kind to a generator", "[{list: {elements: []}, " FILES("a") "}]", "a", "",
     "both list and files"},
    {"a missing key is a fault", "[{values: {a: '{{ .Item.b }}'}}]", "a", "",
     "spec.generators[0].values: a: .Item.b: the item has no such key"},
};

static json_t *yaml(const char *text)
{
    Err err;
    json_t *value = yaml_read_one("case", text, strlen(text), &err);
    assert_non_null(value);
    return value;
}

static json_t *find(void *root, const json_t *spec, bool of_files, Err *err)
{
    return generator_find(root, spec, of_files, err);
}

static json_t *generate(const json_t *generators, Err *fault)
{
    AUTO_JSON json_t *clusters =
        yaml("[{metadata: {name: east, labels: {tier: one}}}, {metadata: {name: west}}]");
    return generate_items(generators, clusters, &(GeneratorHost){find, sandbox.dir}, fault);
}

static void check(void **state)
{
    const Case *c = *state;
    AUTO_JSON json_t *generators = yaml(c->generators);
    Err fault;
    AUTO_JSON json_t *items = generate(generators, &fault);
    AUTO_BUF Buf got = {0};
    const char *cluster;
    const json_t *list, *item;
    size_t i;
    json_object_foreach (items, cluster, list)
        json_array_foreach (list, i, item) {
            AUTO_FREE char *text = template_item_text(json_at(item, "item"), c->shown);
            buf_addf(&got, "%s%s:%s=%s", got.len ? " " : "", cluster, json_text(item, "name"),
                     str_or(text, "?"));
        }
    assert_contains(fault.text, c->fault);
    assert_int_equal(!*fault.text, !*c->fault);
    assert_string_equal(buf_text(&got), c->want);
}

static void a_huge_product_is_refused(void **state UNUSED)
{
    AUTO_JSON json_t *elements = json_array();
    for (int i = 0; i < 1000; i++)
        json_array_append_new(elements, json_object());
    AUTO_JSON json_t *list = json_pack("{s:{s:O}}", "list", "elements", elements);
    AUTO_JSON json_t *generators = json_pack("[{s:{s:[O,O]}}]", "matrix", "generators", list, list);
    Err fault;
    AUTO_JSON json_t *items = generate(generators, &fault);
    assert_contains(fault.text, "more than 100000 items");
    assert_int_equal(json_array_size(json_at(items, "east")), 0);
}

static int run_all(void)
{
    for (size_t i = 0; i < COUNT(files); i++)
        put(files[i][0], files[i][1]);
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_huge_product_is_refused)};
    return RUN_TABLE(cases, check) + cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
    return sandbox_run(run_all);
}
