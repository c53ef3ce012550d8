/* Flux's kinds, as convoy's. */
#include "unit.h"

#include "manifest/yaml/yaml.h"
#include "render/translate/import.h"

#define OBJECT(group, kind, name, spec)                                                            \
    "---\n{apiVersion: " group ".fluxcd.io/v1, kind: " kind                                        \
    ", metadata: {namespace: ns, name: " name "}, spec: {" spec "}}\n"
#define SOURCE(kind, spec) OBJECT("source.toolkit", kind, "s", spec)
#define GIT(more) SOURCE("GitRepository", "url: 'https://git.example.com/a.git', " more)
#define OCI(more) SOURCE("OCIRepository", "url: 'oci://example.com/charts/web', " more)
#define CHARTS(more) SOURCE("HelmRepository", "url: 'https://example.com', " more)
#define FROM(kind, more)                                                                           \
    OBJECT("kustomize.toolkit", "Kustomization", "app",                                            \
           "sourceRef: {kind: " kind ", name: s}, " more)
#define KUSTOMIZATION(more) GIT("") FROM("GitRepository", more)
#define HELM(spec) OBJECT("helm.toolkit", "HelmRelease", "app", spec)
#define CHART(kind, more)                                                                          \
    "chart: {spec: {chart: c, sourceRef: {kind: " kind ", name: s}, " more "}}, "
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a string literal, joined to others
#define HELM_RELEASE(more) CHARTS("") HELM(CHART("HelmRepository", "") more)
#define GENERATED(copy)                                                                            \
    GIT("")                                                                                        \
    OBJECT("source.extensions", "ArtifactGenerator", "g",                                          \
           "sources: [{alias: r, kind: GitRepository, name: s}], "                                 \
           "artifacts: [{name: s, copy: [" copy "]}]")                                             \
    FROM("ExternalArtifact", "")

typedef struct {
    const char *name, *input;
    /* In the objects as compact JSON without quotes, followed by "EFFECT FIELD;" for each note. */
    const char *has[3], *lacks[3];
} Case;

static const Case cases[] = {
    {"Flux's defaults",
     KUSTOMIZATION("prune: false"),
     {"ref:{branch:master},submodules:false", "keepWorkloads:true",
      "kustomize:{allowRemoteBases:true,generate:true,ignore:{type:sourceignore}}"},
     {"orphaned", "healthAssessment", ";"}},
    {"deletion mirrors prune", KUSTOMIZATION("prune: true"), {"orphaned:true"}, {"keepWorkloads"}},
    {"unless it says otherwise",
     KUSTOMIZATION("prune: true, deletionPolicy: Orphan"),
     {"keepWorkloads:true"},
     {";"}},
    {"an unknown policy deletes nothing", KUSTOMIZATION("deletionPolicy: Novel"),
     .has = {"keepWorkloads:true", "manual spec.deletionPolicy;"}},
    {"wait assesses health",
     KUSTOMIZATION("wait: true, timeout: 3m, healthCheckExprs: [{apiVersion: a/v1, kind: A, "
                   "current: 'true'}]"),
     {"deadline:3m", "healthCheckExprs:[{apiVersion:a/v1,current:true,kind:A}]"},
     {";"}},
    {"a bad expression holds the app",
     KUSTOMIZATION("wait: true, healthCheckExprs: [{apiVersion: a/v1, current: '('}]"),
     .has = {"skipped spec.healthCheckExprs;"}},
    {"the settings of the build",
     KUSTOMIZATION(
         "targetNamespace: t, components: [../c], images: [{name: a, newTag: b}], "
         "patches: [{patch: p, target: {name: 'w.*'}}], commonMetadata: {labels: {a: b}}"),
     {"commonMetadata:{labels:{a:b}},components:[../c]", "images:[{name:a,newTag:b}],namespace:t",
      "patches:[{patch:p,target:{name:w.*}}]"},
     {";", "mutations"}},
    {"older forms of patches",
     KUSTOMIZATION("patchesJson6902: [{patch: [{op: remove}], target: {kind: A}}], "
                   "patchesStrategicMerge: [{kind: B}]"),
     {"patches:[{patch:kind: B\\n},{patch:- op: remove\\n,target:{kind:A}}]"},
     {";"}},
    {"an unknown field in a list is named",
     KUSTOMIZATION("images: [{name: a, novel: hunter2}]"),
     {"manual spec.images[0].novel;"},
     {"hunter2"}},
    {"a tag that is a number", KUSTOMIZATION("images: [{name: a, newTag: 1.5}]"),
     .has = {"manual spec.images[0].newTag;"}},
    {"variables and keys",
     KUSTOMIZATION("decryption: {provider: sops, secretRef: {name: k}}, postBuild: {substitute: "
                   "{A: a, B: null}, substituteFrom: [{kind: Secret, name: v, optional: true}]}"),
     {"decryption:{secretRef:{name:k}}",
      "{allowUnset:true,substitute:{A:a},substituteFrom:[{kind:Secret,name:v,optional:true}]}"},
     {";"}},
    {"Flux's own keys are not ours", KUSTOMIZATION("decryption: {provider: sops}"),
     .has = {"{name:sops-age,optional:true}", "note spec.decryption;"}},
    {"dependencies are of the same kind", HELM_RELEASE("dependsOn: [{name: b, namespace: far}]"),
     .has = {"dependsOn:[{name:b.helm,namespace:far}]"}},
    {"a dependency's own test", KUSTOMIZATION("dependsOn: [{name: b, readyExpr: 'true'}]"),
     .has = {"manual spec.dependsOn[0].readyExpr;"}},
    {"a kubeconfig's key is left to the Cluster",
     KUSTOMIZATION("kubeConfig: {secretRef: {name: far}}"),
     .has = {"kubeconfig:{secretRef:{name:far}}"}},
    {"another cluster never becomes this one",
     KUSTOMIZATION("kubeConfig: {configMapRef: {name: far}}"),
     {"skipped spec.kubeConfig;"},
     {"kind:Release"}},
    {"a source may come later", FROM("OCIRepository", ""),
     .has = {"source:{ociRegistry:{name:s}", "note spec.sourceRef;"}},
    {"a Bucket", FROM("Bucket", ""), {"skipped spec.sourceRef;"}, {"kind:Release"}},
    {"a lost signature check holds its users",
     GIT("verify: {mode: HEAD}") FROM("GitRepository", ""),
     .has = {"automatic:false", "manual spec.verify;"}},
    {"a suspended source pauses its users", GIT("suspend: true") FROM("GitRepository", ""),
     .has = {"paused:true"}},
    {"a source's patterns and login",
     GIT("ignore: /old, provider: github, secretRef: {name: l}"),
     {"ignore:/old", "auth:{githubApp:{secretRef:{name:l}},type:githubApp}"},
     {";"}},
    {"a cloud's login", CHARTS("provider: aws"), .has = {"manual spec.provider;"}},
    {"a filter of tags", OCI("ref: {semver: '1.x', semverFilter: rc}"),
     .has = {"manual spec.ref.semverFilter;"}},
    {"an unusual layer", OCI("layerSelector: {mediaType: a/b}"),
     .has = {"manual spec.layerSelector;"}},
    {"a generated artifact",
     GENERATED("{from: '@r/apps/**', to: '@artifact/'}, {from: '@r/a.yaml', to: '@artifact/b/'}"),
     {"copy:[{from:apps/**,to:./},{from:a.yaml,to:b/}]", "source:{gitRepository:{name:s}"},
     {";"}},
    {"one that merges", GENERATED("{from: '@r/a', to: '@artifact/a', strategy: Merge}"),
     .has = {"skipped spec.sourceRef;"}},
    {"one of two sources",
     GENERATED("{from: '@r/a', to: '@artifact/'}, {from: '@q/b', to: '@artifact/'}"),
     .has = {"skipped spec.sourceRef;"}},
    {"a HelmRelease's defaults",
     HELM_RELEASE("targetNamespace: shop"),
     {"crds:create,releaseName:shop-app,releaseNamespace:shop", "selfHeal:false",
      "healthAssessment"},
     {";"}},
    {"a long name is cut as Flux cuts it",
     HELM_RELEASE(
         "releaseName: release-name-with-very-long-name-which-is-longer-than-53-characters"),
     .has = {"releaseName:release-name-with-very-long-name-which-i-788ca0d0d7b0,"}},
    {"a chart by reference",
     OCI("ref: {tag: 1.0.0}, layerSelector: {operation: copy}")
         HELM("chartRef: {kind: OCIRepository, name: s}"),
     {"artifact:{name:web,version:1.0.0},url:oci://example.com/charts",
      "reconcileStrategy:Revision"},
     {";"}},
    {"a HelmChart",
     CHARTS("")
         SOURCE("HelmChart", "chart: c, version: 1.x, sourceRef: {kind: HelmRepository, name: s}")
             HELM("chartRef: {kind: HelmChart, name: s}"),
     {"helmRegistry:{chart:{name:c,version:1.x},name:s}"},
     {";"}},
    {"its signature check is not lost",
     SOURCE("HelmChart",
            "chart: c, verify: {provider: cosign}, sourceRef: {kind: HelmRepository, name: s}")
         HELM("chartRef: {kind: HelmChart, name: s}"),
     .has = {"manual spec.chartRef;"}},
    {"a chart in Git",
     GIT("") HELM(CHART("GitRepository", "valuesFiles: [c/prod.yaml]")),
     {"defaultValuesFiles:[{path:c/prod.yaml}]", "path:c,reconcileStrategy:ChartVersion"},
     {";"}},
    {"inline values come last",
     HELM_RELEASE("values: {a: {c: 1}}, valuesFrom: [{kind: Secret, name: s, targetPath: a.b}]"),
     {"values:[{secret:{name:s,targetPath:a.b},type:secret},{inline:"},
     {";"}},
    {"but a targetPath into their list wins",
     HELM_RELEASE("values: {a: [1]}, valuesFrom: [{kind: Secret, name: s, targetPath: 'a[0]'}]"),
     {"type:inline},{secret:"},
     {";"}},
    {"where either may win, the app is held",
     HELM_RELEASE("values: {a: {b: 1}}, valuesFrom: [{kind: Secret, name: s}, "
                  "{kind: Secret, name: s, targetPath: a.b}]"),
     .has = {"manual spec.valuesFrom[1].targetPath;"}},
    {"common metadata follows the post-renderers",
     HELM_RELEASE(
         "commonMetadata: {labels: {a: b}}, postRenderers: [{kustomize: {patches: [{patch: p}]}}]"),
     .has = {"[{kustomize:{patches:[{patch:p}]}},{kustomize:{commonMetadata:"}},
    {"drift",
     HELM_RELEASE("driftDetection: {mode: enabled, ignore: [{paths: [/a], target: {kind: A}}]}"),
     {"[{jsonPointers:[/a],onSync:Overwrite,target:{kind:A}}]"},
     {"selfHeal", ";"}},
    {"CRDs that are upgraded", HELM_RELEASE("upgrade: {crds: CreateReplace}"),
     .has = {"crds:apply"}},
    {"CRDs that are left out", HELM_RELEASE("install: {skipCRDs: true}"), .has = {"crds:skip"}},
    {"no hooks and no wait",
     HELM_RELEASE(
         "install: {disableHooks: true, disableWait: true}, upgrade: {disableHooks: true}"),
     {"skipHooks:true"},
     {"healthAssessment", ";"}},
    {"retries roll back", HELM_RELEASE("upgrade: {remediation: {retries: 2}}"),
     .has = {"rollback:OnReleaseFailure"}},
    {"earlier values are not kept", HELM_RELEASE("upgrade: {preserveValues: true}"),
     .has = {"manual spec.upgrade.preserveValues;"}},
};

static bool add(void *import, json_t *owned, int line UNUSED, Err *err)
{
    AUTO_JSON json_t *object = owned;
    return import_add(import, object, "test", false, err);
}

static void check(void **state)
{
    const Case *c = *state;
    Err err;
    ImportRules rules = {.namespace = "default"};
    Import *import = import_new(&rules);
    if (!yaml_read_all("test", c->input, strlen(c->input), add, import, &err))
        fail_msg("%s", err.text);
    AUTO_JSON json_t *result = import_run(import);
    import_free(import);

    AUTO_FREE char *objects = json_to_text(json_at(result, "objects"));
    AUTO_BUF Buf all = {0};
    for (const char *at = objects; *at; at++)
        buf_add(&all, at, *at != '"');
    size_t i;
    const json_t *note;
    json_array_foreach (json_at(result, "notes"), i, note)
        buf_addf(&all, "%s %s;", json_text(note, "effect"), json_text(note, "field"));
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
