/* The content type argocd, and the limits of a project. */
#include "sandbox.h"

#include "render/argocd/project.h"
#include "render/argocd/settings.h"
#include "render/content.h"

/* "m FILE NAME" writes a ConfigMap; "chart" one whose template shows its values. */
#define PRELUDE                                                                                    \
    "w() { mkdir -p \"$(dirname $1)\"; echo \"$2\" > $1; }; "                                      \
    "m() { w $1 \"{apiVersion: v1, kind: ConfigMap, metadata: {name: $2}}\"; }; "                  \
    "chart() { w app/Chart.yaml '{apiVersion: v2, name: c, version: 1.0.0}'; "                     \
    "w app/templates/a.yaml '{apiVersion: v1, kind: Chart, metadata: {name: {{ .Release.Name }}, " \
    "namespace: {{ .Release.Namespace }} }, values: {{ toJson .Values }} }'; }; "                  \
    "pod() { w app/kustomization.yaml \"{resources: [p.yaml], $1}\"; w app/p.yaml '{apiVersion: "  \
    "v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: web}]}}'; }; "

typedef struct {
    const char *name, *script, *block;
    const char *has, *lacks; /* in the objects as JSON, or in the error after "!" */
} Case;

static const Case renders[] = {
    {"subfolders need recurse", "m app/a.yaml top; m app/d/b.yaml below", "", "top", "below"},
    {"include and exclude", "m app/d/a.yaml one; m app/d/b.yaml two",
     "directory: {recurse: true, include: '*.yaml', exclude: '{d/b.yaml,x}'}", "one", "two"},
    {"a marked file is skipped",
     "m app/a.yaml one; m app/b.yaml two; echo '# +argocd:skip-file-rendering' >> app/b.yaml", "",
     "one", "two"},
    {"jsonnet gets arguments, libraries and the environment",
     "w lib/n.libsonnet \"'n'\"; w app/a.jsonnet \"function(a) {apiVersion: 'v1', kind: 'K', "
     "metadata: {name: (import 'n.libsonnet') + (a + 1) + std.extVar('e')}}\"",
     "directory: {jsonnet: {libs: [lib], tlas: [{name: a, value: '1', code: true}], extVars: "
     "[{name: e, value: $ARGOCD_APP_NAME}]}}",
     .has = "n2web"},
    {"a kustomization wins over a chart", "chart; pod", "helm: {}", "Pod", "Chart"},
    {"settings choose the chart", "chart; pod", "helm: {releaseName: r, namespace: other}",
     "\"name\":\"r\",\"namespace\":\"other\"", "Pod"},
    {"files, then values, then parameters",
     "chart; w app/p.yaml '{a: 1, b: 1, l: [x, z]}'; w top.yaml '{a: 2}'; printf t > app/t",
     "helm: {valueFiles: [p.yaml, gone.yaml, /top.yaml], ignoreMissingValueFiles: true, values: "
     "'{b: 3, c: 3}', parameters: [{name: c, value: '4', forceString: true}, {name: 'l[0]', value: "
     "'$ARGOCD_APP_REVISION_SHORT,$$'}], fileParameters: [{name: f, path: t}]}",
     .has = "{\"a\":2,\"b\":3,\"c\":\"4\",\"f\":\"t\",\"l\":[\"c0ffee1,$\",\"z\"]}"},
    {"an object of values hides their text", "chart",
     "helm: {values: 'a: 1', valuesObject: {b: 2}}", .has = "{\"b\":2}"},
    {"the app's own file wins, and its lists replace",
     "chart; w app/.argocd-source.yaml 'helm: {releaseName: r, parameters: [{name: a, value: x}]}';"
     "w app/.argocd-source-web.yaml '{path: z, helm: {parameters: [{name: b, value: \"1\", "
     "forcestring: true}]}}'; w app/.argocd-source-other.yaml '['",
     "helm: {parameters: [{name: c, value: x}]}",
     .has = "\"name\":\"r\",\"namespace\":\"shop\"},\"values\":{\"b\":\"1\"}"},
    {"an image replaces the kustomization's entry",
     "pod 'images: [{name: web, newName: old, newTag: a}]';"
     "w app/.argocd-source.yaml 'kustomize: {images: [\"web=host:5000/new:b\"]}'",
     "", .has = "host:5000/new:b"},
    {"a prefix replaces the kustomization's", "pod 'namePrefix: a-'",
     "kustomize: {namePrefix: b-, commonLabels: {app: '${ARGOCD_APP_NAME}'}}",
     .has = "\"labels\":{\"app\":\"web\"},\"name\":\"b-p\""},
    {"an unknown field in a file", "pod; printf 'kustomize:\\n  imgs: x' > app/.argocd-source.yaml",
     "", .has = "!app/.argocd-source.yaml:2: kustomize.imgs: convoy does not know"},
    {"a file cannot bring a plugin", "pod; w app/.argocd-source.yaml 'plugin: {name: p}'", "",
     .has = "!app/.argocd-source.yaml:1: plugin"},
    {"two kinds of settings", "chart; w app/.argocd-source.yaml 'kustomize: {namePrefix: a}'",
     "helm: {skipCrds: true}", .has = "!app: only one of"},
};

static json_t *parsed(const char *members)
{
    AUTO_FREE char *text = xasprintf("{%s}", members);
    Err err;
    json_t *value = yaml_read_one("test", text, strlen(text), &err);
    assert_ok(value, err);
    return value;
}

static void check_render(void **state)
{
    const Case *row = *state;
    sandbox_setup(state);
    shell(PRELUDE "%s", row->script);
    AUTO_JSON json_t *block = parsed(row->block);
    json_object_update_new(block,
                           parsed("path: app, targetNamespace: shop, application: {name: web}"));
    CLEANUP(content_free) Content content = content_of_spec("argocd", block);
    content.root = ".";
    content.commit = "c0ffee123";
    AUTO_RENDER Render render = {0};
    AUTO_BUF Buf all = {0};
    Err err;
    if (!content_render(&content, &render, &err))
        buf_addf(&all, "!%s", err.text);
    for (size_t i = 0; i < render.count; i++)
        buf_adds(&all, render.objects[i].json);
    assert_contains(buf_text(&all), row->has);
    assert_true(!row->lacks || !str_contains(buf_text(&all), row->lacks));
}

typedef struct {
    const char *name, *project;
    KindScope scope;
    const char *refusal; /* the field; NULL if it is allowed */
} Limit;

#define REPOS "sourceRepos: ['*'], "
#define PLACES "destinations: [{server: '*', namespace: '*'}], "

/* For Widget w of a.example.com in namespace other, of an app for namespace shop of cluster far. */
static const Limit limits[] = {
    {"nothing is allowed by default", "", .refusal = "sourceRepos"},
    {"URLs match in any case, and without .git", PLACES "sourceRepos: ['https://HOST/team/*']",
     .refusal = NULL},
    {"* stops at a slash", PLACES "sourceRepos: ['https://host/*']", .refusal = "sourceRepos"},
    {"a denial wins", PLACES "sourceRepos: ['*', '!https://host/**']", .refusal = "sourceRepos"},
    {"the app's namespace", REPOS "destinations: [{name: far, namespace: other}]",
     .refusal = "destinations"},
    {"an object's own namespace", REPOS "destinations: [{name: far, namespace: shop}]",
     .refusal = "destinations"},
    {"a denied namespace",
     REPOS "destinations: [{server: '*', namespace: '*'}, {server: '*', namespace: '!oth*'}]",
     .refusal = "destinations"},
    {"an unknown server may be the denied one",
     REPOS "destinations: [{server: '!https://prod', namespace: '*'}]", .refusal = "destinations"},
    {"cluster-scoped kinds must be listed", REPOS PLACES, SCOPE_CLUSTER,
     "clusterResourceWhitelist"},
    {"by name too", REPOS PLACES "clusterResourceWhitelist: [{group: '*', kind: '*', name: w}]",
     SCOPE_CLUSTER, NULL},
    {"a kind that is not served may be either", REPOS PLACES, SCOPE_UNSERVED,
     "clusterResourceWhitelist"},
    {"without a cluster it gets the benefit", REPOS PLACES, SCOPE_EITHER, NULL},
    {"an empty list allows no kind", REPOS PLACES "namespaceResourceWhitelist: []",
     .refusal = "namespaceResourceWhitelist"},
    {"a denied kind", REPOS PLACES "namespaceResourceBlacklist: [{group: 'a.*', kind: Widget}]",
     .refusal = "namespaceResourceBlacklist"},
    {"signatures are not dropped", REPOS PLACES "signatureKeys: [{keyID: A}]",
     .refusal = "signatureKeys"},
};

#define APP                                                                                        \
    "targetNamespace: shop, application: {name: web, repoURL: 'https://host/team/a.git', "         \
    "destination: {name: far}}"

static void check_limit(void **state)
{
    const Limit *row = *state;
    AUTO_JSON json_t *project = parsed(row->project);
    AUTO_JSON json_t *app = parsed(APP);
    AUTO_JSON json_t *object =
        parsed("apiVersion: a.example.com/v1, kind: Widget, metadata: {name: w, namespace: other}");
    Err err;
    bool ok = project_permits_app(project, app, &err) &&
              project_permits_object(project, app, object, row->scope, &err);
    assert_contains(ok ? "allowed" : err.text, row->refusal ?: "allowed");
}

static void only_the_apps_windows_count(void **state UNUSED)
{
    AUTO_JSON json_t *project = parsed(
        "syncWindows: [{kind: allow, schedule: a, duration: 1h, namespaces: ['s*'], timeZone: Z},"
        "{kind: deny, schedule: b, duration: 2h, applications: [x], clusters: [far]},"
        "{kind: deny, schedule: c, applications: [x], clusters: [far], andOperator: true},"
        "{kind: deny, schedule: d}]");
    AUTO_JSON json_t *app = parsed(APP);
    AUTO_JSON json_t *schedule = project_schedule(project, app);
    AUTO_JSON json_t *want = parsed("windows: [{cron: a, duration: 1h, timeZone: Z}], "
                                    "freezes: [{cron: b, duration: 2h}]");
    assert_true(json_equal(schedule, want));
}

static void variables_are_read_as_by_go(void **state UNUSED)
{
    AUTO_JSON json_t *spec = parsed("path: p");
    AUTO_JSON json_t *env = argocd_env(spec, NULL);
    AUTO_FREE char *text = argocd_expand(
        env, "$ARGOCD_APP_SOURCE_PATH/${ARGOCD_APP_SOURCE_PATH}x $HOME. $$a $12 $ ${} ${a $");
    assert_string_equal(text, "p/px . $a 2 $  a $");
}

static int all_tests(void)
{
    const struct CMUnitTest others[] = {cmocka_unit_test(only_the_apps_windows_count),
                                        cmocka_unit_test(variables_are_read_as_by_go)};
    return RUN_TABLE(renders, check_render) + RUN_TABLE(limits, check_limit) +
           cmocka_run_group_tests(others, NULL, NULL);
}

int main(void)
{
    return sandbox_run(all_tests);
}
