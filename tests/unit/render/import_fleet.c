/* A GitRepo with its files, for the Clusters dev, prod1 and prod2. */
#include "unit.h"

#include "io/file.h"
#include "manifest/yaml/yaml.h"
#include "render/common/cluster_view.h"
#include "render/common/renderer.h"
#include "render/translate/import.h"

#define COMMIT "c0ffeec0ffeec0ffeec0ffeec0ffeec0ffeec0ff"

#define ALL "targets: [{clusterSelector: {}}], "
#define DEV "targets: [{clusterName: dev}], "
#define PROD "clusterSelector: {matchLabels: {env: prod}}"
#define WEB(settings) "{web/a.yaml: '', web/fleet.yaml: '" settings "'}"

static const char clusters[] =
    "[{metadata: {name: prod2, labels: {env: prod}}}, {metadata: {name: prod1, labels: {env: "
    "prod}}},"
    " {metadata: {name: dev}, spec: {metadata: {a: b, templateValues: '{size: 2}'}}},"
    " {metadata: {name: local}, spec: {connectionMode: inCluster}}]";
static const char groups[] =
    "[{metadata: {name: other}}, {metadata: {name: fleet-group.live}, data: {object: "
    "'{metadata: {labels: {a: b}}, spec: {selector: {matchLabels: {env: prod}}}}'}}]";

typedef struct {
    const char *name, *spec, *files;
    const char *releases; /* their names, sorted */
    const char *has[3];   /* in the objects as compact JSON, or in a note */
} Case;

static const Case cases[] = {
    {"a bundle for each subfolder, and one for the rest", DEV,
     "{a/fleet.yaml: '', a/x.yaml: '', a/b/fleet.yml: '', a/b/x.yaml: '', c/x.yaml: ''}",
     .releases = "r-a-b.dev r-a.dev r.dev"},
    {"no bundle for nothing", DEV,
     "{a/fleet.yaml: '', b/fleet.yaml: '', b/x.yaml: '', .ci/x.yaml: ''}", .releases = "r-b.dev"},
    {"patterns, each folder once",
     DEV "paths: [/apps/*, ./apps/a/, gone]",
     "{apps/a/x.yaml: '', apps/my_app/x.yaml: '', apps/x.yaml: '', b/x.yaml: ''}",
     "r-apps-a.dev r-apps-my-app-665a51a3.dev",
     {"spec.paths[2]: it adds no bundle"}},
    {"no path is left", DEV "paths: [gone]", WEB(""), "", {"they hold no bundle"}},
    {"a path stays inside", DEV "paths: [../a]", WEB(""), "", {"spec.paths[0]: it has"}},
    {"bundles with files of their own",
     DEV "bundles: [{base: web, options: env/a.yaml}, {base: web}]",
     "{web/a.yaml: '', web/env/a.yaml: 'defaultNamespace: a'}",
     "r-web-env-a.dev r-web.dev",
     {"\"file\":\"env/a.yaml\"", "\"namespace\":\"a\""}},
    {"all clusters but this one",
     ALL,
     WEB(""),
     "r-web.dev r-web.prod1 r-web.prod2",
     {"\"values\":{\"a\":\"b\",\"size\":2}", "\"ref\":{\"commit\":\"" COMMIT "\"}",
      "\"selfHeal\":false"}},
    {"several targets", "targets: [{clusterName: prod1}, {clusterGroup: live}]", WEB(""),
     .releases = "r-web.prod1 r-web.prod2"},
    {"a selector of groups", "targets: [{clusterGroupSelector: {matchLabels: {a: b}}}]", WEB(""),
     .releases = "r-web.prod1 r-web.prod2"},
    {"an unknown group is not empty",
     "targets: [{clusterGroup: g}]",
     WEB(""),
     "",
     {"targets[0].clusterGroup: there is no such group"}},
    {"a slip in a selector does not select all",
     "targets: [{clusterSelector: {env: prod}}]",
     WEB(""),
     "",
     {"spec.targets: not carried over"}},
    {"overrideTargets and doNotDeploy", DEV,
     WEB("{overrideTargets: [{" PROD "}], targetCustomizations: [{clusterName: prod2, doNotDeploy: "
         "true}]}"),
     .releases = "r-web.prod1"},
    {"a name, and what depends on one",
     DEV,
     WEB("{name: shop, dependsOn: [{name: db}]}"),
     "shop.dev",
     {"\"dependsOn\":[{\"selector\":{\"matchLabels\":{\"fleet.cattle.io/bundle-name\":\"db\"}}}]",
      "\"fleet.cattle.io/bundle-name\":\"shop\""}},
    {"the GitRepo confines its bundles",
     DEV "targetNamespace: a, serviceAccount: b",
     WEB("targetCustomizations: [{clusterName: dev, namespace: x, serviceAccount: x}]"),
     "r-web.dev",
     {"\"forceNamespace\":true,\"name\":\"r-web\",\"namespace\":\"a\"",
      "\"serviceAccountName\":\"b\""}},
    {"switches of the GitRepo and the file",
     DEV "paused: true",
     WEB("keepResources: true"),
     "r-web.dev",
     {"\"paused\":true", "\"keepWorkloads\":true"}},
    {"values from the cluster",
     DEV,
     WEB("{defaultNamespace: a, helm: {valuesFrom: [{secretKeyRef: {name: s}}]}}"),
     "r-web.dev",
     {"\"secret\":{\"clusterNamespace\":\"a\",\"key\":\"values.yaml\",\"name\":\"s\"}"}},
    {"fields that are no drift",
     DEV,
     WEB("diff: {comparePatches: [{apiVersion: a.b/v1, kind: K, name: x, operations: [{op: remove, "
         "path: /spec/a}]}]}"),
     "r-web.dev",
     {"[\"/spec/a\"],\"onSync\":\"Overwrite\",\"target\":{\"group\":\"a\\\\.b\",\"kind\":\"K\""}},
    {"a login goes where the pattern says",
     DEV "helmSecretName: s, helmRepoURLRegex: 'oci://a/'",
     "{a/fleet.yaml: 'helm: {repo: \"oci://a/b/c\"}'}",
     "r-a.dev",
     {"\"url\":\"oci://a/b\""}},
    {"certificates get a ConfigMap",
     DEV "caBundle: UEVN",
     WEB(""),
     "r-web.dev",
     {"\"data\":{\"ca.crt\":\"PEM\"}", "\"caRef\":{\"key\":\"ca.crt\",\"kind\":\"ConfigMap\""}},
    {"partitions follow each other",
     ALL,
     WEB("rolloutStrategy: {partitions: [{clusterName: dev}, {" PROD ", maxUnavailable: 50%}]}"),
     "r-web.dev r-web.prod1 r-web.prod2",
     {"\"dependsOn\":[{\"name\":\"r-web.dev\"}]", "\"dependsOn\":[{\"name\":\"r-web.prod1\"}]",
      "sync-wave\":\"2\""}},
    {"a cluster in no partition is not updated",
     ALL,
     WEB("rolloutStrategy: {partitions: [{" PROD "}]}"),
     "r-web.dev r-web.prod1 r-web.prod2",
     {"\"paused\":true"}},
    {"a bad file holds only its bundle",
     DEV,
     "{a/fleet.yaml: \"\\npasued: true\", a/x.yaml: '', b/fleet.yaml: '', b/x.yaml: ''}",
     "r-b.dev",
     {"a/fleet.yaml:2: pasued: unknown field; did you mean paused?"}},
    {"other states cannot be waited for",
     DEV,
     WEB("dependsOn: [{name: a, acceptedStates: [Modified]}]"),
     "",
     {"web/fleet.yaml:1: dependsOn[0].acceptedStates"}},
    {"a chart in another repository",
     DEV,
     WEB("helm: {chart: \"git::https://a/b//c\"}"),
     "",
     {"helm.chart: is no folder"}},
};

static json_t *parse(const char *text)
{
    Err err;
    json_t *value = yaml_read_one("test", text, strlen(text), &err);
    if (!value)
        fail_msg("%s", err.text);
    return value;
}

static json_t *list(void *context UNUSED, const Resource *resource, const char *namespace UNUSED,
                    Err *err UNUSED)
{
    return parse(resource == &resource_config_maps ? groups : clusters);
}

static char *write_files(const char *text)
{
    Err err;
    AUTO_JSON json_t *files = parse(text);
    char *root = dir_make_temp(NULL, &err);
    const char *name;
    const json_t *content;
    json_object_foreach (files, name, content) {
        AUTO_FREE char *path = path_join(root, name);
        AUTO_FREE char *folder = path_dir(path);
        assert_true(dir_make(folder, &err) && file_write(path, json_string_value(content),
                                                         json_string_length(content), &err));
    }
    return root;
}

static json_t *translate(const Case *c)
{
    AUTO_FREE char *root = write_files(c->files);
    AUTO_FREE char *text =
        xasprintf("{apiVersion: fleet.cattle.io/v1alpha1, kind: GitRepo, metadata: "
                  "{name: r}, spec: {repo: 'https://example.com/a', %s}}",
                  c->spec);
    AUTO_JSON json_t *repo = parse(text);
    AUTO_JSON json_t *parent = parse("metadata: {name: r.repo, namespace: shops}");
    ImportRules rules = {.namespace = "shops",
                         .cluster_namespace = "shops",
                         .cluster_name = "local",
                         .parent = parent,
                         .files = &(ImportFiles){root, COMMIT},
                         .content = &(Content){.cluster = &(ClusterView){.list = list}}};
    Import *import = import_new(&rules);
    Err err;
    assert_true(import_add(import, repo, "test", false, &err));
    json_t *result = import_run(import);
    import_free(import);
    dir_remove(root);
    return result;
}

static void check(void **state)
{
    const Case *c = *state;
    AUTO_JSON json_t *result = translate(c);
    AUTO_STRLIST StrList names = {0};
    AUTO_BUF Buf listed = {0};
    AUTO_BUF Buf all = {0};
    size_t i;
    const json_t *each;
    json_write(json_at(result, "objects"), &all);
    json_array_foreach (json_at(result, "notes"), i, each)
        buf_addf(&all, "%s: %s;", json_text(each, "field"), json_text(each, "message"));
    json_array_foreach (json_at(result, "objects"), i, each)
        if (str_eq(json_str(each, "kind"), "Release"))
            strlist_add(&names, json_text(each, "metadata.name"));
    strlist_sort(&names);
    for (i = 0; i < names.count; i++)
        buf_addf(&listed, "%s%s", i ? " " : "", names.items[i]);
    if (!str_eq(buf_text(&listed), c->releases))
        fail_msg("it gave \"%s\": %s", buf_text(&listed), buf_text(&all));
    for (i = 0; i < COUNT(c->has) && c->has[i]; i++)
        assert_contains(buf_text(&all), c->has[i]);
}

int main(void)
{
    return RUN_TABLE(cases, check);
}
