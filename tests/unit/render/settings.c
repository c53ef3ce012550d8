/* The renderers' settings: a source, a block of spec.content, and what comes out. */
#include "sandbox.h"

#include "manifest/values.h"
#include "render/content.h"
#include "render/helm/chart.h"

/* "m FILE NAME" writes a ConfigMap, "d FILE" a Deployment, "k DIR TEXT" a kustomization, and
 * "c DIR TEXT" a chart whose ConfigMap has that template as data.it. */
#define PRELUDE                                                                                    \
    "w() { mkdir -p \"$(dirname $1)\"; printf '%%s\\n' \"$2\" > $1; }; "                           \
    "m() { w $1 \"{apiVersion: v1, kind: ConfigMap, metadata: {name: $2}}\"; }; "                  \
    "d() { w $1 '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, labels: {tier: "    \
    "front}}, spec: {template: {spec: {containers: [{name: c, image: \"web:1\"}]}}}}'; }; "        \
    "k() { w $1/kustomization.yaml \"$2\"; }; "                                                    \
    "c() { w $1/Chart.yaml '{apiVersion: v2, name: app, version: 1.0.0}'; w $1/values.yaml '{}'; " \
    "w $1/templates/a.yaml \"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, "              \
    "data: {it: {{ $2 | quote }} }}\"; }; "                                                        \
    "m outside/o.yaml o; mkdir root; cd root; "

typedef struct {
    const char *name, *script, *type, *settings;
    /* The objects' names, or "!" and a part of the error; what their JSON has; what it lacks. */
    const char *want[3];
} Case;

#define IGNORE "ignore: {type: sourceignore"
#define PROGRAM "{apiVersion: \"v1\", kind: \"ConfigMap\", metadata: {name: "
#define HOOK                                                                                       \
    "c . 1; w templates/h.yaml '{apiVersion: v1, kind: ConfigMap, metadata: {name: h, "            \
    "annotations: {helm.sh/hook: pre-install}}}'; m crds/c.yaml c"
#define K "kustomize"

static Case cases[] = {
    {"no subfolders", "m a.yaml a; m d/b.yaml b", "manifests", "recurse: false", {"a"}},
    {"exclude wins over include, and a star spans folders",
     "m a.yaml a; m b.json b; m d/c.yaml c; m d/x.yaml x; m e.yml e",
     "manifests",
     "{include: ['*.{yaml,json}'], exclude: ['{b.json,*/x*}']}",
     {"a c"}},
    {"a bad pattern",
     ":",
     "manifests",
     "include: ['{a']",
     {"!include[0]: \"{a\": a { is not closed"}},
    {"Argo CD's choice of files",
     "m .a.yaml a; m b.YAML b; m c.yaml c; echo '# +argocd:skip-file-rendering' >> c.yaml; "
     "w values.yaml 'x: 1'; w t.yaml '{{ x'; w package.json '{}'; m z/z.yaml z; ln -s z/ l",
     "manifests",
     "style: argocd",
     {"a z"}},
    {"there too a broken manifest is an error",
     "w a.yaml 'apiVersion: v1\nkind: A\nmetadata: ['",
     "manifests",
     "style: argocd",
     {"!a.yaml:"}},
    {"and so is a file that was not fetched",
     "w a.yaml \"version https://git-lfs.github.com/spec/v1\noid sha256:$(printf %064d 7)\nsize "
     "1\"",
     "manifests",
     "style: argocd",
     {"!LFS pointer"}},
    {"jsonnet beside YAML, with variables and libraries",
     "m app/a.yaml a; w app/sub/b.jsonnet 'function(n) " PROGRAM
     "import \"l.libsonnet\"} + {name+: "
     "n + std.extVar(\"e\") + (import \"own.libsonnet\")}}'; w one/l.libsonnet '\"one\"'; "
     "w two/l.libsonnet '\"two\"'; w app/own.libsonnet '\"-own\"'",
     "manifests",
     "{paths: [app], jsonnet: {libs: [one, two], tla: [{name: 'n', value: '-x'}], "
     "extVars: [{name: e, value: 1+1, code: true}]}}",
     {"a two-x2-own"}},
    {"jsonnet is left alone unless asked for",
     "m a.yaml a; w b.jsonnet error",
     "manifests",
     "{}",
     {"a"}},
    {"a library outside", "w a '{}'", "jsonnet", "{path: a, libs: [../outside]}", {"!leaves"}},
    {"a library's import outside",
     "w a 'import \"l\"'; w lib/l 'import \"../../outside/o.yaml\"'",
     "jsonnet",
     "{path: a, libs: [lib]}",
     {"!leaves"}},
    {"an import that leaves by way of a library",
     "w d/a 'import \"../outside/o.yaml\"'",
     "jsonnet",
     "{path: d/a, libs: [.]}",
     {"!leaves"}},
    {"an import in a variable",
     "w a 'std.extVar(\"e\")'",
     "jsonnet",
     "{path: a, extVars: [{name: e, value: 'import \"../outside/o.yaml\"', code: true}]}",
     {"!may not import"}},

    {"ignore files from the top down, then patterns",
     "w .sourceignore '/*\n!/app/web'; w app/web/.sourceignore 'b.*\r\nc.yaml'; m a.yaml a; "
     "for n in b c d; do m app/web/$n.yaml $n; done",
     "manifests",
     IGNORE ", patterns: '!c.yaml'}",
     {"c d"}},
    {"they count only where asked for",
     "w .sourceignore a.yaml; m a.yaml a",
     "manifests",
     "{}",
     {"a"}},
    {"Flux's default list, and links",
     "m a.yaml a; w .sops.yaml 'x: 1'; w .github/w.yml 'x: 1'; ln -s ../outside/o.yaml l.yaml",
     K,
     "{generate: true, " IGNORE "}}",
     {"a"}},
    {"a pattern anywhere turns that list off",
     "m app/cloudbuild.yaml a; w x/.sourceignore y",
     K,
     "{path: app, generate: true, " IGNORE "}}",
     {"a"}},
    {"an ignored resource",
     "m a.yaml a; k . 'resources: [a.yaml]'",
     K,
     IGNORE ", patterns: a.yaml}",
     {"!a.yaml: is left out by the ignore rules"}},
    {"an ignored folder is no empty one",
     "m d/a.yaml a",
     K,
     "{path: d, generate: true, " IGNORE ", patterns: d/}}",
     {"!d: is left out by the ignore rules"}},
    {"an ignored template",
     "c . 1; m templates/b.yaml b",
     "helm",
     IGNORE ", patterns: b.yaml}",
     {"a"}},

    {"a folder without a kustomization",
     "m a.yaml a; m j.json j; m .h/b.yml b; m s/c.yaml c; m s/x.yaml x; k s 'resources: [c.yaml]'",
     K,
     "generate: true",
     {"a b c"}},
    {"an empty one", ":", K, "generate: true", {""}},
    {"files from anywhere in the source",
     "m shared.yaml a; w conf/app.ini x; w conf/e.env K=v; "
     "w p.yaml '{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {patched: x}}'; "
     "k d '{resources: [../shared.yaml], patches: [{path: ../p.yaml}], generatorOptions: "
     "{disableNameSuffixHash: true}, configMapGenerator: [{name: g, envs: [../conf/e.env], "
     "files: [../conf/app.ini, other=../conf/app.ini]}]}'",
     K,
     "path: d",
     {"a g", "{\"K\":\"v\",\"app.ini\":\"x\\n\",\"other\":\"x\\n\"}"}},
    {"and for a transformer",
     "m d/a.yaml a; w p.yaml '{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {p: "
     "x}}'; "
     "w t/t.yaml '{apiVersion: builtin, kind: PatchTransformer, metadata: {name: t}, path: "
     "../p.yaml}'; "
     "k t 'resources: [t.yaml]'; k d '{resources: [a.yaml], transformers: [../t]}'",
     K,
     "path: d",
     {"a", "\"p\":\"x\""}},
    {"their origin is where they lie",
     "m a.yaml a; k b 'resources: [../a.yaml]'; k d 'resources: [../b]'",
     K,
     "{path: d, buildMetadata: [originAnnotations]}",
     {"a", "path: ../a.yaml"}},
    {"but from nowhere else", "k . 'patches: [{path: ../outside/o.yaml}]'", K, "{}", {"!leaves"}},
    {"nor by an absolute path",
     "k . \"secretGenerator: [{name: s, files: [$PWD/../outside/o.yaml]}]\"",
     K,
     "{}",
     {"!must be relative"}},
    {"nor by a setting",
     "k . 'resources: []'",
     K,
     "patches: [{path: ../outside/o.yaml}]",
     {"!leaves"}},
    {"a kustomization as a generator's file stays as it is written",
     "k . '{configMapGenerator: [{name: g, files: [kustomization.yaml], options: "
     "{disableNameSuffixHash: true}}]} # note'",
     K,
     "{}",
     {"g", "# note"}},
    {"a linked base finds its own neighbours",
     "m deep/a.yaml a; k deep/base 'resources: [../a.yaml]'; ln -s deep/base l; k . 'resources: "
     "[l]'",
     K,
     "{}",
     {"a"}},
    {"a prefix and a namespace replace the kustomization's",
     "m a.yaml a; k . '{resources: [a.yaml], namePrefix: old-, namespace: old}'",
     K,
     "{namePrefix: new-, nameSuffix: -z, namespace: new}",
     {"new-a-z", "\"namespace\":\"new\""}},
    {"an image replaces its entry",
     "d a.yaml; k . '{resources: [a.yaml], images: [{name: web, newName: mirror, newTag: two}]}'",
     K,
     "images: [{name: web, newTag: '3'}]",
     {"web", "\"image\":\"web:3\""}},
    {"but for what a star keeps",
     "d a.yaml; k . '{resources: [a.yaml], images: [{name: web, newName: mirror}]}'",
     K,
     "images: [{name: web, newName: '*', newTag: '3'}]",
     {"web", "\"image\":\"mirror:3\""}},
    {"replicas, and a patch by label",
     "d a.yaml; m b.yaml b",
     K,
     "{generate: true, replicas: [{name: web, count: 4}], patches: [{target: {labelSelector: "
     "tier=front}, patch: '- {op: add, path: /spec/paused, value: true}'}]}",
     {"b web", "\"paused\":true,\"replicas\":4"}},
    {"common labels reach selectors",
     "d a.yaml",
     K,
     "{generate: true, commonLabels: {a: b}}",
     {"web", "\"matchLabels\":{\"a\":\"b\"}"}},
    {"common metadata reaches no Pod",
     "d a.yaml",
     K,
     "{generate: true, commonMetadata: {annotations: {a: b}}}",
     {"web", "\"annotations\":{\"a\":\"b\"}", "\"template\":{\"metadata\""}},
    {"components",
     "m d/a.yaml a; m c/b.yaml b; k c '{apiVersion: kustomize.config.k8s.io/v1alpha1, "
     "kind: Component, resources: [b.yaml]}'",
     K,
     "{path: d, generate: true, components: [../c, ../gone], ignoreMissingComponents: true}",
     {"a b"}},
    {"a missing component",
     ":",
     K,
     "{generate: true, components: [gone]}",
     {"!components[0]: gone"}},

    {"helmCharts needs its setting", "k . 'helmCharts: [{name: app}]'", K, "{}", {"!enableHelm"}},
    {"helmCharts with a chart and values of the source",
     "c charts/app .Values.a; w v.yaml 'a: far'; "
     "k d '{helmGlobals: {chartHome: ../charts}, helmCharts: [{name: app, valuesFile: "
     "../v.yaml}]}'",
     K,
     "{path: d, enableHelm: true}",
     {"a", "\"it\":\"far\""}},
    {"a chart's home outside",
     "k . '{helmGlobals: {chartHome: ..}, helmCharts: [{name: outside}]}'",
     K,
     "enableHelm: true",
     {"!leaves"}},
    {"a release name that is a flag",
     "c charts/app 1; k . 'helmCharts: [{name: app, releaseName: --x}]'",
     K,
     "enableHelm: true",
     {"!begins with a dash"}},
    {"a chart as a generator",
     "w g.yaml 'kind: HelmChartInflationGenerator'; k . 'generators: [g.yaml]'",
     K,
     "enableHelm: true",
     {"!use helmCharts"}},

    {"values in their order",
     "c chart 'toJson .Values'; w v.yaml '{a: 1, l: [{x: 1}], b: 1}'; w t.txt text",
     "helm",
     "{path: chart, values: [{type: set, set: {name: a, value: lost}}, {type: file, file: {path: "
     "v.yaml}}, {type: file, file: {path: gone, optional: true}}, {type: set, set: {name: "
     "'l[0].z', "
     "value: 'p,q'}}, {type: set, set: {name: b, path: t.txt}}]}",
     {"a",
      "{\\\"a\\\":1,\\\"b\\\":\\\"text\\\\n\\\",\\\"l\\\":[{\\\"x\\\":1,\\\"z\\\":\\\"p,q\\\"}]}"}},
    {"a set number keeps its digits",
     "c . 'print .Values.a (kindOf .Values.a)'",
     "helm",
     "values: [{type: set, set: {name: a, value: '20240101'}}]",
     {"a", "20240101int64"}},
    {"a missing values file",
     "c . 1",
     "helm",
     "values: [{type: file, file: {path: gone}}]",
     {"!gone"}},
    {"an optional one outside",
     "c . 1",
     "helm",
     "values: [{type: file, file: {path: ../outside/o.yaml, optional: true}}]",
     {"!leaves"}},
    {"default values are replaced",
     "c . 'keys .Values'; w values.yaml 'old: 1'; w p.yaml 'new: 1'",
     "helm",
     "defaultValuesFiles: [{path: p.yaml}]",
     {"a", "[new]"}},
    {"claimed capabilities",
     "c . 'print .Capabilities.KubeVersion.Minor (.Capabilities.APIVersions.Has `x/v1`)'",
     "helm",
     "{kubeVersion: 1.29.0, apiVersions: [x/v1]}",
     {"a", "29true"}},
    {"crds/ skipped", HOOK, "helm", "crds: skip", {"a h"}},
    {"post-renderers in order, with hooks and without crds/",
     HOOK,
     "helm",
     "postRenderers: [{kustomize: {namePrefix: x-}}, {kustomize: {namePrefix: y-}}]",
     {"c y-x-a y-x-h"}},
    {"without hooks",
     HOOK,
     "helm",
     "{postRenderers: [{kustomize: {namePrefix: x-}}], postRenderStrategy: nohooks}",
     {"c x-a h"}},
    {"a kustomization of the source after the chart",
     "c chart 1; m k/b.yaml b; k k '{resources: [b.yaml], nameSuffix: -k}'",
     "helm",
     "{path: chart, postRenderers: [{kustomize: {path: k}}]}",
     {"a-k b-k"}},
    {"after a chart that gives nothing",
     "c . 1; rm templates/a.yaml",
     "helm",
     "postRenderers: [{kustomize: {namePrefix: x-}}]",
     {""}},
};

static bool take_digest(void *digest, const HelmInput *input, Err *err)
{
    return helm_input_digest(input, digest, err);
}

static bool render_with(const char *type, const char *settings, Digest *inputs, Render *out,
                        Err *err)
{
    AUTO_JSON json_t *spec = yaml_read_one("settings", settings, strlen(settings), err);
    assert_ok(spec, *err);
    AUTO_JSON json_t *values = json_array();
    for (size_t i = 0; i < json_array_size(json_at(spec, "values")); i++)
        json_array_append_new(values, helm_values_step(json_array_get(json_at(spec, "values"), i)));
    AUTO_CONTENT Content content = content_of_spec(type, spec);
    content.root = "root";
    content.name = "shop";
    content.values = values;
    if (inputs) {
        content.render_in_cluster = take_digest;
        content.context = inputs;
    }
    return content_render(&content, out, err);
}

static void check_case(void **state)
{
    const Case *row = *state;
    assert_int_equal(sandbox_setup(NULL), 0);
    shell(PRELUDE "%s", row->script);
    AUTO_RENDER Render render = {0};
    Err err;
    bool ok = render_with(row->type, row->settings, NULL, &render, &err);
    if (*row->want[0] == '!') {
        assert_false(ok);
        assert_contains(err.text, row->want[0] + 1);
        assert_lacks(err.text, "/dev/shm");
        assert_int_equal(err.kind, ERR_INPUT);
        return;
    }
    assert_ok(ok, err);
    AUTO_BUF Buf names = {0};
    AUTO_BUF Buf all = {0};
    for (size_t i = 0; i < render.count; i++) {
        AUTO_JSON json_t *object = json_loads(render.objects[i].json, 0, NULL);
        buf_addf(&names, "%s%s", i ? " " : "", json_text(object, "metadata.name"));
        buf_adds(&all, render.objects[i].json);
    }
    assert_string_equal(buf_text(&names), row->want[0]);
    assert_contains(buf_text(&all), str_or(row->want[1], ""));
    assert_true(!row->want[2] || !str_contains(buf_text(&all), row->want[2]));
}

static void all_that_a_chart_depends_on_is_in_its_digest(void **state)
{
    (void)state;
    static const char *const steps[][2] = {
        {":", "crds: skip"},
        {":", "crds: create"},
        {":", "kubeVersion: 1.30.0"},
        {":", "defaultValuesFiles: [{path: v.yaml}]"},
        {":", "values: [{type: file, file: {path: v.yaml}}]"},
        {":", "values: [{type: set, set: {name: a, value: '1'}}]"},
        {":", "postRenderers: [{kustomize: {namePrefix: a}}]"},
        {":", "postRenderers: [{kustomize: {commonMetadata: {labels: {a: b}}}}]"},
        {":", "postRenderers: [{kustomize: {path: k}}]"},
        {"echo '# edit' >> root/b.yaml", "postRenderers: [{kustomize: {path: k}}]"},
    };
    shell(PRELUDE "c chart 1; w v.yaml 'a: 1'; m b.yaml b; k k 'resources: [../b.yaml]'");
    AUTO_STRLIST StrList seen = {0};
    for (size_t i = 0; i < COUNT(steps); i++) {
        shell("%s", steps[i][0]);
        AUTO_FREE char *settings = xasprintf("{path: chart, %s}", steps[i][1]);
        Digest digest, again;
        Err err;
        assert_ok(render_with("helm", settings, &digest, &(Render){0}, &err), err);
        assert_ok(render_with("helm", settings, &again, &(Render){0}, &err), err);
        assert_string_equal(digest.hex, again.hex);
        assert_false(strlist_has(&seen, digest.hex));
        strlist_add(&seen, digest.hex);
    }
}

static int all_tests(void)
{
    const struct CMUnitTest tests[] = {SANDBOXED(all_that_a_chart_depends_on_is_in_its_digest)};
    return RUN_TABLE(cases, check_case) + cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
    return sandbox_run(all_tests);
}
