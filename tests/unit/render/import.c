#include "unit.h"

#include "manifest/yaml/yaml.h"
#include "render/translate/import.h"

#define OBJECT(api, kind, name, spec)                                                              \
    "---\n{apiVersion: " api ", kind: " kind ", metadata: {namespace: ns, name: " name             \
    "}, spec: {" spec "}}\n"
#define HERE "destination: {name: in-cluster, namespace: shop}, "
#define ARGO(source, more)                                                                         \
    OBJECT("argoproj.io/v1alpha1", "Application", "app",                                           \
           HERE "source: {repoURL: 'https://git.example.com/a.git', " source "}, " more)
#define AUTOMATED "syncPolicy: {automated: {prune: true, selfHeal: true}}"
#define GIT_REPO(more)                                                                             \
    OBJECT("fleet.cattle.io/v1alpha1", "GitRepo", "app", "repo: 'https://example.com/a', " more)

#define MANUAL "\"automatic\":false"
#define KEEPS "\"keepWorkloads\":true"
#define PRUNES "\"orphaned\":true"

typedef struct {
    const char *name, *input;
    const char *has[3],
        *lacks[3]; /* in the objects as compact JSON, then "EFFECT FIELD;" of notes */
} Case;

static const Case cases[] = {
    {"an automated app stays so, and without its finalizer keeps its objects",
     ARGO("kustomize: {}", AUTOMATED),
     {PRUNES, KEEPS, "\"createNamespace\":false"},
     {MANUAL, ";"}},
    {"a manual app prunes nothing", ARGO("kustomize: {}", ""), {MANUAL}, {PRUNES, ";"}},
    {"without selfHeal, drift is not corrected",
     ARGO("kustomize: {}", "syncPolicy: {automated: {}}"),
     {MANUAL, "manual spec.syncPolicy.automated.selfHeal;"},
     {PRUNES}},
    {"Prune=false wins",
     ARGO("kustomize: {}", "syncPolicy: {automated: {prune: true}, syncOptions: [Prune=false]}"),
     .lacks = {PRUNES}},
    {"limited retries do not become endless",
     ARGO("helm: {}", "syncPolicy: {retry: {limit: 3}}"),
     {"note spec.syncPolicy.retry;"},
     {"retryBackoff"}},
    {"an unknown field is named, and its value is not",
     ARGO("kustomize: {novel: hunter2}", AUTOMATED),
     {MANUAL, "manual spec.source.kustomize;"},
     {"hunter2"}},
    {"a field of the wrong type is not lost", ARGO("kustomize: {}, targetRevision: 1.5", AUTOMATED),
     .has = {MANUAL, "manual spec.source.targetRevision;"}},
    {"an unknown type of content is not guessed at", ARGO("path: web", AUTOMATED), .has = {MANUAL}},
    {"subfolders were not read", ARGO("directory: {}", AUTOMATED), .has = {MANUAL}},
    {"a project may have windows", ARGO("helm: {}", "project: p, " AUTOMATED), .has = {MANUAL}},
    {"parameters are typed as by helm --set",
     ARGO("helm: {parameters: [{name: 'a.b\\.c', value: '1'}, {name: d, value: '01'},"
          "{name: e, value: 'true', forceString: true}, {name: 'f[0]', value: x}]}",
          ""),
     .has = {"{\"a\":{\"b.c\":1},\"d\":\"01\",\"e\":\"true\"}",
             "manual spec.source.helm.parameters[3];"}},
    {"files of values are relative to the chart",
     ARGO("path: web, helm: {valueFiles: [values.yaml, prod.yaml, /all.yaml]}", ""),
     {"[\"web/prod.yaml\"]", "[\"all.yaml\"]"},
     {"web/values.yaml"}},
    {"a password in a URL is not printed",
     OBJECT("argoproj.io/v1alpha1", "Application", "app",
            HERE "source: {repoURL: 'https://me:hunter2/@x@example.com/a?t=hunter2', helm: {}}"),
     {"\"https://example.com/a\"", "manual spec.source.repoURL;"},
     {"hunter2"}},
    {"a plugin has no equal",
     ARGO("plugin: {env: [{name: A, value: hunter2}]}", ""),
     {"skipped spec.source;"},
     {"Release", "GitRepository", "hunter2"}},
    {"a selector makes a Fleet",
     GIT_REPO("targets: [{clusterSelector: {matchLabels: {a: b}}}, {clusterName: c}]"),
     .has = {"\"kind\":\"Fleet\"", MANUAL, "manual spec.targets[1];"}},
    {"a cluster group does not become all clusters",
     GIT_REPO("targets: [{clusterGroup: g}]"),
     {"skipped spec.targets;"},
     {"Release"}},
    {"nor does a selector that is narrowed by one",
     GIT_REPO("targets: [{clusterGroup: g, clusterSelector: {}}]"), .lacks = {"Release"}},
};

static bool hold(void *objects, json_t *object, int line, Err *err)
{
    (void)line, (void)err;
    return json_array_append_new(objects, object) == 0;
}

static void check(void **state)
{
    const Case *c = *state;
    Err err;
    AUTO_JSON json_t *objects = json_array();
    if (!yaml_read_all("test", c->input, strlen(c->input), hold, objects, &err))
        fail_msg("%s", err.text);
    ImportRules rules = {.namespace = "default"};
    Import *import = import_new(&rules);
    size_t i;
    const json_t *each;
    json_array_foreach (objects, i, each)
        assert_true(import_add(import, each, "test", false, &err));
    AUTO_JSON json_t *result = import_run(import);
    import_free(import);

    AUTO_BUF Buf all = {0};
    json_write(json_at(result, "objects"), &all);
    json_array_foreach (json_at(result, "notes"), i, each) {
        buf_addf(&all, "%s %s;", json_text(each, "effect"), json_text(each, "field"));
        assert_false(str_contains(json_text(each, "message"), "hunter2"));
    }
    for (i = 0; i < COUNT(c->has); i++) {
        if (c->has[i])
            assert_contains(buf_text(&all), c->has[i]);
        if (c->lacks[i] && str_contains(buf_text(&all), c->lacks[i]))
            fail_msg("%s has %s", buf_text(&all), c->lacks[i]);
    }
}

int main(void)
{
    return RUN_TABLE(cases, check);
}
