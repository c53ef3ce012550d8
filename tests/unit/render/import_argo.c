#include "unit.h"

#include "manifest/yaml/yaml.h"
#include "render/translate/import.h"

#define OBJECT(kind, spec)                                                                         \
    "---\n{apiVersion: argoproj.io/v1alpha1, kind: " kind                                          \
    ", metadata: {namespace: ns, name: app}, spec: {" spec "}}\n"
#define HERE "destination: {name: in-cluster, namespace: shop}, "
#define REPO "repoURL: 'https://git.example.com/a.git', "
#define ARGO(source, more)                                                                         \
    OBJECT("Application", HERE "source: {" REPO "path: web, " source "}, " more)
#define SOURCES(list) OBJECT("Application", HERE "sources: [" list "], " AUTOMATED)
#define CHART(files) "{repoURL: r.example.com/c, chart: c, helm: {valueFiles: [" files "]}}, "
#define SET(more)                                                                                  \
    OBJECT("ApplicationSet", "template: {metadata: {name: '{{k}}'}, spec: {" HERE "source: {" REPO \
                             "path: web}}}, " more)
#define LIST "generators: [{list: {elements: [{k: one}]}}], "
#define FOLDERS(revision) "{git: {" REPO "revision: " revision ", directories: [{path: '*'}]}}, "
#define AUTOMATED "syncPolicy: {automated: {prune: true, selfHeal: true}}"

#define MANUAL "\"automatic\":false"
#define KEEPS "\"keepWorkloads\":true"
#define PRUNES "\"orphaned\":true"

typedef struct {
    const char *name, *input;
    const char *has[3], *lacks[3]; /* in the objects as JSON, then "EFFECT FIELD;" of notes */
} Case;

static const Case cases[] = {
    {"an automated app stays so, and without its finalizer keeps its objects",
     ARGO("", AUTOMATED),
     {PRUNES, KEEPS, "\"createNamespace\":false"},
     {MANUAL, ";"}},
    {"a manual app prunes nothing", ARGO("", ""), {MANUAL}, {PRUNES, ";"}},
    {"without selfHeal, drift is only reported",
     ARGO("", "syncPolicy: {automated: {}}"),
     {"\"selfHeal\":false"},
     {MANUAL, PRUNES}},
    {"Prune=false wins",
     ARGO("", "syncPolicy: {automated: {prune: true}, syncOptions: [Prune=false]}"),
     .lacks = {PRUNES}},
    {"an option without an equal",
     ARGO("", "syncPolicy: {syncOptions: [Replace=true, Force=true]}"),
     .has = {"note spec.syncPolicy.syncOptions[0];", "manual spec.syncPolicy.syncOptions[1];"}},
    {"limited retries do not become endless",
     ARGO("", "syncPolicy: {retry: {limit: 3}}"),
     {"note spec.syncPolicy.retry;"},
     {"retryBackoff"}},
    {"a namespace's metadata needs CreateNamespace",
     ARGO("", "syncPolicy: {managedNamespaceMetadata: {labels: {a: b}}}"),
     .lacks = {"namespaceMetadata"}},
    {"no group is the core group, and a name is no pattern",
     ARGO("", "ignoreDifferences: [{kind: '*', name: a.b, jsonPointers: [/data]}]"),
     .has = {"\"onSync\":\"Overwrite\",\"target\":{\"group\":\"core\",\"name\":\"a\\\\.b\"}"}},
    {"jq beyond convoy's",
     ARGO("", "ignoreDifferences: [{kind: K, jqPathExpressions: ['..|env']}]"),
     .has = {"manual spec.ignoreDifferences[0];"}},
    {"an unknown field is named, and its value is not",
     ARGO("kustomize: {novel: hunter2}", ""),
     {"skipped spec.source.kustomize.novel;"},
     {"hunter2"}},
    {"a field of the wrong type is not lost", ARGO("targetRevision: 1.5", AUTOMATED),
     .has = {MANUAL, "manual spec.source.targetRevision;"}},
    {"a name may be a range, a branch or a tag", ARGO("targetRevision: 1.2.x", ""),
     .has = {"\"ref\":{\"revision\":\"1.2.x\"}"}},
    {"so may a version", ARGO("targetRevision: v1.2", ""), .has = {"{\"revision\":\"v1.2\"}"}},
    {"HEAD is the default branch", ARGO("targetRevision: HEAD", ""), .lacks = {"\"ref\""}},
    {"an app waits for its project", ARGO("", "project: p"),
     .has = {"{\"name\":\"p.appproject\",\"optional\":false}", "\"argocd\":{\"project\":\"p\"}"}},
    {"a project keeps its limits",
     OBJECT("AppProject", "destinations: [{name: a}], roles: [{name: r}]"),
     {"app.appproject", "name: a", "sourceRepos: []"},
     {"roles"}},
    {"a null among values survives as text",
     ARGO("helm: {valuesObject: {a: null}}", ""),
     {"\"values\":\"a: null"},
     {"valuesObject"}},
    {"files from another source keep their order",
     SOURCES(CHART("own.yaml, $v/a.yaml, $v/$ARGOCD_APP_NAME.yaml") "{" REPO "ref: v}"),
     {"\"valueFiles\":[\"own.yaml\"]", "[\"app.yaml\"]", "oci://r.example.com/c"},
     {";", "source-2"}},
    {"or the app is held", SOURCES(CHART("$v/a.yaml, own.yaml") "{" REPO "ref: v}"),
     .has = {"skipped spec.sources[0].helm.valueFiles[1];"}},
    {"a file of the same commit is read there",
     SOURCES("{" REPO "ref: v}, {" REPO "path: web, helm: {valueFiles: [$v/a.yaml]}}"),
     .has = {"\"valueFiles\":[\"/a.yaml\"]"}},
    {"each source with content is a Release",
     SOURCES(CHART("$v/a.yaml") "{" REPO "ref: v, path: more}"),
     .has = {"app.source-2", "\"path\":\"more\"", "note spec.sources[1];"}},
    {"a password in a URL is not printed",
     OBJECT("Application",
            HERE "source: {repoURL: 'https://me:hunter2/@x@example.com/a?t=hunter2', path: a}"),
     {"\"https://example.com/a\"", "manual spec.source.repoURL;"},
     {"hunter2"}},
    {"a plugin has no equal",
     ARGO("plugin: {env: [{name: A, value: hunter2}]}", ""),
     {"skipped spec.source.plugin;"},
     {"Release", "GitRepository", "hunter2"}},
    {"a set's apps delete their objects",
     SET(LIST),
     {"\"name\":\"one\""},
     {KEEPS, "app.set", "Prune"}},
    {"unless it preserves them",
     SET(LIST "syncPolicy: {preserveResourcesOnDeletion: true, applicationsSync: create-only}"),
     .has = {KEEPS, "Prune=false", "IfNotPresent"}},
    {"a set that reads Git follows it", SET("generators: [" FOLDERS("dev") "]"),
     .has = {"app.set", "\"ref\":{\"revision\":\"dev\"}"}},
    {"but only one revision",
     SET("generators: [" FOLDERS("dev") FOLDERS("main") "]"),
     {"skipped spec.generators[1].git;"},
     {"Release"}},
    {"stages are not dropped",
     SET(LIST "strategy: {type: RollingSync}"),
     {"spec.strategy"},
     {"Release"}},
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
