#include "sandbox.h"

#include "manifest/yaml/yaml.h"
#include "render/appset/appset.h"

#define FILES                                                                                      \
    "mkdir -p apps/A_1/deep apps/b apps/.hidden envs/eu/prod; ln -s b apps/link; "                 \
    "echo '{cluster: {size: 3}, apps: [{k: x}, {k: z}]}' > envs/eu/prod/config.yaml; "             \
    "echo '[{cluster: {size: 1}}, {cluster: {size: 2}}]' > envs/eu/config.yaml"

#define CLUSTERS                                                                                   \
    "[{metadata: {labels: {argocd.argoproj.io/secret-type: cluster, tier: gold}}, data: {name: "   \
    "RmFy, server: aHR0cHM6Ly9mYXI=}}, {metadata: {labels: {tier: gold}}}]"

#define GO "goTemplate: true, "
#define NAME(text) "template: {metadata: {name: '" text "'}}, "
#define FOLDERS "{git: {directories: [{path: 'apps/*'}]}}"

typedef struct {
    const char *name, *spec;
    const char *want; /* the apps' names, or "!" and a part of the error */
} Case;

static const Case cases[] = {
    {"an unknown name stays",
     NAME("{{ a }}-{{values.b}}-{{ .Values.c }}") "generators: [{list: {elements: [{a: x, values: "
                                                  "{b: z}}]}}]",
     "x-z-{{ .Values.c }}"},
    {"folders: not hidden, linked or deeper ones",
     NAME("{{path[0]}}:{{path.basenameNormalized}}") "generators: [" FOLDERS "]",
     "apps:a-1 apps:b"},
    {"an exclusion wins wherever it stands",
     NAME("{{path}}") "generators: [{git: {directories: [{path: apps/b, exclude: true}, {path: "
                      "'*/*'}]}}]",
     "apps/A_1 envs/eu"},
    {"files: * crosses folders, and a list gives several",
     NAME("{{p.path.basename}}{{cluster.size}}") "generators: [{git: {pathParamPrefix: p, files: "
                                                 "[{path: 'envs/*/config.yaml'}]}}]",
     "eu1 eu2 prod3"},
    {"this cluster needs no Secret",
     NAME("{{nameNormalized}}={{server}}") "generators: [{clusters: {}}]",
     "far=https://far in-cluster=https://kubernetes.default.svc"},
    {"a selector leaves it out",
     NAME("{{values.v}}") "generators: [{clusters: {selector: {matchLabels: {tier: gold}}, values: "
                          "{v: "
                          "'{{metadata.labels.tier}}'}}}]",
     "gold"},
    {"a matrix whose second part uses the first",
     NAME("{{env}}:{{path.basename}}") "generators: [{matrix: {generators: [{list: {elements: "
                                       "[{env: apps}, {env: envs}]}}, "
                                       "{git: {directories: [{path: '{{env}}/*'}]}}]}}]",
     "apps:A_1 apps:b envs:eu"},
    {"a matrix of parts that disagree",
     NAME("x") "generators: [{matrix: {generators: [" FOLDERS ", " FOLDERS "]}}]",
     "!different values"},
    {"a merge keeps only the first part's items, and then selects",
     NAME("{{k}}{{v}}") "generators: [{selector: {matchExpressions: [{key: k, operator: NotIn, "
                        "values: [c]}]}, merge: "
                        "{mergeKeys: [k], generators: [{list: {elements: [{k: a, v: '1'}, {k: b, "
                        "v: '1'}, {k: c}]}}, "
                        "{list: {elements: [{k: b, v: '2'}, {k: d}]}}]}}]",
     "a1 b2"},
    {"a generator's template wins",
     NAME("x") "generators: [{list: {elements: [{}], " NAME(
         "own") "}}, {list: {elements: [{}], " NAME("") "}}]",
     "own x"},
    {"sprig, and Argo CD's own functions",
     GO NAME(
         "{{ index .path.segments 0 | upper }}:{{ .path.basename | normalize }}:"
         "{{ slugify 7 \"Ab.cd_ef gh\" }}:{{ \"normalize it\" | slugify 6 false }}") "generators: "
                                                                                     "[" FOLDERS
                                                                                     "]",
     "APPS:a-1:ab-cd:normal APPS:b:ab-cd:normal"},
    {"elementsYaml from a file",
     GO NAME(
         "{{ .k }}{{ add .cluster.size 1 }}") "generators: [{matrix: {generators: [{git: {files: "
                                              "[{path: envs/eu/prod}]}}, "
                                              "{list: {elementsYaml: '{{ toJson .apps }}'}}]}}]",
     "x4 z4"},
    {"templatePatch",
     GO NAME("x") "generators: [{list: {elements: [{p: true}, {p: false}]}}], "
                  "templatePatch: '{{ if .p }}metadata: {name: patched}{{ end }}'",
     "patched x"},
    {"a missing parameter", GO NAME("{{ .gone }}") "generators: [{list: {elements: [{a: b}]}}]",
     "!spec.template.metadata.name: it prints a parameter"},
    {"a broken template", GO NAME("{{ nothing }}") "generators: [{list: {elements: [{a: b}]}}]",
     "!spec.template.metadata.name:1: function \"nothing\" not defined"},
    {"a plugin, however deep",
     NAME("x") "generators: [{matrix: {generators: [" FOLDERS ", {plugin: {}}]}}]",
     "!spec.generators[0].matrix.generators[1].plugin"},
    {"a mistyped selector", NAME("x") "generators: [{clusters: {selector: {tier: gold}}}]",
     "!spec.generators[0].clusters.selector.tier"},
};

static json_t *list_clusters(void *context UNUSED, const Resource *resource UNUSED,
                             const char *namespace UNUSED, Err *err)
{
    return yaml_read_one("clusters", CLUSTERS, strlen(CLUSTERS), err);
}

static void check(void **state)
{
    const Case *row = *state;
    AUTO_FREE char *text = xasprintf("{%s}", row->spec);
    Err err;
    AUTO_JSON json_t *spec = yaml_read_one("spec", text, strlen(text), &err);
    assert_ok(spec, err);
    CLEANUP(appset_needs_free) AppSetNeeds needs = {0};
    AppSet set = {spec, "argocd", ".", &(ClusterView){.list = list_clusters}};
    AUTO_JSON json_t *apps = appset_check(spec, &needs) ? appset_expand(&set, &err) : NULL;
    AUTO_BUF Buf names = {0};
    size_t i;
    const json_t *app;
    json_array_foreach (apps, i, app)
        buf_addf(&names, "%s%s", i ? " " : "", json_text(app, "metadata.name"));
    const char *got = apps ? buf_text(&names) : needs.bad_field ?: err.text;
    if (row->want[0] == '!' && !apps)
        assert_contains(got, row->want + 1);
    else
        assert_string_equal(got, row->want);
}

static int all_tests(void)
{
    shell(FILES);
    return RUN_TABLE(cases, check);
}

int main(void)
{
    return sandbox_run(all_tests);
}
