/* What is the same for the apps of every tool: names, inheritance, roots and holding. */
#include "unit.h"

#include "render/content.h"
#include "render/nested/nested.h"

#define OBJECT(api, kind, name, spec)                                                              \
    "---\n{apiVersion: " api ", kind: " kind ", metadata: {namespace: ns, name: " name             \
    "}, spec: {" spec "}}\n"
#define GIT(name, more)                                                                            \
    OBJECT("source.toolkit.fluxcd.io/v1", "GitRepository", name, "url: 'https://a.test/a', " more)
#define KS(name, more)                                                                             \
    OBJECT("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name,                                \
           "prune: true, sourceRef: {kind: GitRepository, name: git}, " more)
#define HR(name, more)                                                                             \
    OBJECT("helm.toolkit.fluxcd.io/v2", "HelmRelease", name,                                       \
           "chart: {spec: {chart: c, sourceRef: {kind: HelmRepository, name: charts}}}, " more)
#define ARGO(name, more)                                                                           \
    OBJECT("argoproj.io/v1alpha1", "Application", name,                                            \
           "destination: {name: in-cluster}, source: {repoURL: 'https://a.test/shop', path: "      \
           "web}, " more)
#define PLUGIN(name, plugin)                                                                       \
    OBJECT("argoproj.io/v1alpha1", "Application", name,                                            \
           "destination: {name: in-cluster}, sources: [{repoURL: 'https://a.test/shop', path: "    \
           "web, plugin: {" plugin "}}]")
#define INSTANCE(more)                                                                             \
    OBJECT("fluxcd.controlplane.io/v1", "FluxInstance", "flux",                                    \
           "sync: {url: 'https://a.test/a', ref: refs/heads/main, path: prod}, " more)
#define WORKLOAD(name, image)                                                                      \
    OBJECT("apps/v1", "Deployment", name, "template: {spec: {containers: [{image: '" image "'}]}}")
#define PARENT(spec, nested)                                                                       \
    "{metadata: {namespace: ns, name: parent}, spec: {clusterRef: {name: here}, " spec             \
    "source: {type: gitRepository, gitRepository: {name: git}}, nestedApps: {follow: "             \
    "true, " nested "}}}"

#define KEPT "\"convoy.kumodo.io/keep\":\"true\""

typedef struct {
    const char *name, *input;
    const char *objects;     /* "KIND NAME", with ! if it is held and ? for a placeholder */
    const char *has, *lacks; /* in them, as compact JSON */
    const char *before;      /* the input of the last render */
    const char *parent;
} Case;

static const Case cases[] = {
    {"a Kustomization and a HelmRelease may share a name", KS("a", "") HR("a", ""),
     .objects = "Release a.helm, Release a"},
    {"a name that looks like another kind's is kept apart", KS("a.helm", "") HR("a", ""),
     .objects = "Release a.helm, Release a.helm.app"},
    {"a new app does not take the Release of another", KS("a", "") ARGO("a", ""),
     "Release a!, Release a-*.held!?", "kustomize", .before = KS("a", "")},
    {"two that differ under one name hold only themselves",
     KS("a", "path: x") KS("a", "path: y") KS("b", ""), .objects = "Release b, Release a!?"},
    {"a source may be elsewhere, and children follow too", KS("a", ""), "Release a",
     .has = "\"nestedApps\":{\"ancestors\":[\"Release/ns/parent\",\"GitRepository/ns/git\"],"
            "\"follow\":true}"},
    {"an app for another cluster does not", KS("a", "kubeConfig: {secretRef: {name: far}}"),
     "Cluster far-*, Release a", .lacks = "nestedApps"},
    {"a child without an account gets its parent's", KS("a", ""), "Release a",
     "\"serviceAccountName\":\"team\"", .parent = PARENT("serviceAccountName: team, ", "")},
    {"a source admits only whom the parent names", GIT("b", ""), "GitRepository b",
     "\"allowedNamespaces\":[\"shop\"]", .parent = PARENT("", "allowedNamespaces: [shop]")},
    {"by default that is nobody", GIT("b", ""), "GitRepository b", .lacks = "allowedNamespaces"},

    {"an unknown field holds its app and no other", KS("a", "novel: hunter2") KS("b", ""),
     "Release b, Release a!?", "f.yaml:2: Kustomization ns/a: spec.novel", .lacks = "hunter2"},
    {"so does what the API server would refuse",
     HR("a", "valuesFrom: [{kind: Secret, name: s, valuesKey: 'a/b'}]"), "Release a.helm!?",
     .has = "would be invalid: spec.content.helm.values[0].secret.key"},
    {"an app that ran keeps what it had", KS("a", "path: new, novel: 1"), "Release a!",
     "\"path\":\"old\"", "new", .before = KS("a", "path: old")},
    {"also the source that was made for it", ARGO("a", "novel: 1"),
     "Release a!, GitRepository shop-*", .before = ARGO("a", "")},
    {"a held source keeps its URL", GIT("b", "novel: 1"), "GitRepository b!", "a.test",
     .before = GIT("b", "")},
    {"what is mended is held no more", KS("a", ""), "Release a", .before = KS("a", "novel: 1")},
    {"what is removed while another is held goes", KS("a", "novel: 1"), "Release a!",
     .before = KS("a", "") KS("b", "")},
    {"a held generator keeps all that it gave",
     INSTANCE("kustomize: {patches: [{target: {kind: Kustomization}, patch: '[{op: novel}]'}]}"),
     "GitRepository ns!, Release ns!", .before = INSTANCE("")},

    {"a root follows its own definition", KS("parent", "path: new"), "Release parent", "new",
     .lacks = "ancestors"},
    {"it and its source are never held", GIT("git", "novel: 1") KS("parent", "novel: 1"),
     "GitRepository git, Release parent, Release git-*.held!?, Release parent-*.held!?",
     .before = GIT("git", "") KS("parent", "")},
    {"a descendant cannot delete the root", KS("top", ""), "Release top", KEPT, "ancestors",
     .parent = PARENT("", "ancestors: [Release/ns/top]")},
    {"any other app that holds itself is its parent's", KS("parent", "") KS("b", ""), "Release b",
     .parent = PARENT("", "ancestors: [Release/ns/top]")},
    {"the operator's sync is a root that outlives it", INSTANCE(""), "GitRepository ns, Release ns",
     KEPT, .lacks = "ancestors"},

    {"the operator's patches are merged into its sync",
     INSTANCE("kustomize: {patches: [{target: {kind: Kustomization, name: 'n.*'}, patch: "
              "'{metadata: {name: all}, spec: {path: patched}}'}]}"),
     "GitRepository ns, Release ns", .has = "patched"},
    {"one without a target names its object",
     INSTANCE("kustomize: {patches: [{patch: '{kind: GitRepository, metadata: {name: ns}, spec: "
              "{ignore: mine}}'}, {patch: '{kind: GitRepository, metadata: {name: b}, spec: "
              "{ignore: other}}'}]}"),
     "GitRepository ns, Release ns", "mine", .lacks = "other"},
    {"one may be a list of operations",
     INSTANCE("kustomize: {patches: [{target: {kind: '(Git|OCI)Repository'}, patch: "
              "'[{op: add, path: /spec/ignore, value: mine}]'}]}"),
     "GitRepository ns, Release ns", .has = "mine"},
    {"one for the controllers may mention any kind",
     INSTANCE("kustomize: {patches: [{target: {name: helm-controller}, patch: "
              "'[{op: add, path: /spec/a/-, value: Kustomization}]'}]}"),
     .objects = "GitRepository ns, Release ns"},
    {"one may not rename the root",
     INSTANCE("kustomize: {patches: [{target: {kind: Kustomization}, patch: "
              "'[{op: replace, path: /metadata/name, value: b}]'}]}"),
     "GitRepository ns!, Release ns!", .before = INSTANCE("")},

    {"a field that is left out holds no app, also further down", KS("a", "novel: {b: 1}"),
     "Release a", "leaveOut",
     .parent = PARENT("", "leaveOut: [{kind: Kustomization, field: spec.novel}]")},
    {"that goes for one kind only", KS("a", "novel: 1"), "Release a!?",
     .parent = PARENT("", "leaveOut: [{kind: HelmRelease, field: spec.novel}]")},
    {"and for one value, in each item of a list",
     PLUGIN("a", "name: plain") PLUGIN("b", "name: odd") PLUGIN("c", "name: plain, env: [1]"),
     "GitRepository shop-*, Release a, Release b!?, Release c!?",
     .parent = PARENT("", "leaveOut: [{kind: Application, field: spec.sources.plugin.name, "
                          "value: plain}]")},

    {"the old tool's controllers are left out",
     WORKLOAD("a", "ghcr.io/fluxcd/helm-controller:v1") WORKLOAD("b", "quay.io/argoproj/argocd@x")
         WORKLOAD("c", "rancher/helm-controller") WORKLOAD("d", "a.test/argocd-image-updater"),
     .objects = "Deployment c, Deployment d"},
    {"a render of what has no equal is not empty",
     OBJECT("notification.toolkit.fluxcd.io/v1", "Receiver", "a", ""),
     .objects = "ConfigMap convoy-*"},
};

static bool give_last(void *last, Render *out, Err *err UNUSED)
{
    *out = *(Render *)last;
    *(Render *)last = (Render){0};
    return true;
}

/* Also checks that it can be undone. */
static void translate(const char *input, const json_t *parent, Render *last, Render *out)
{
    Err err;
    AUTO_RENDER Render given = {0};
    AUTO_RENDER Render undone = {0};
    Render *const renders[] = {&given, &undone, out};
    for (size_t i = 0; i < COUNT(renders); i++)
        assert_true(render_add_text(renders[i], "f.yaml", input, strlen(input), &err));
    AUTO_CONTENT Content content = content_of_spec("manifests", NULL);
    content.release = parent;
    AUTO_JSON json_t *result =
        nested_translate(&(Nesting){&content, false, give_last, last}, out, &err);
    AUTO_JSON json_t *other = nested_translate(&(Nesting){.content = &content}, &undone, &err);
    assert_true(result && nested_undo(&undone, other, &err));
    assert_int_equal(undone.count, given.count);
    for (size_t i = 0; i < given.count; i++)
        assert_string_equal(undone.objects[i].json, given.objects[i].json);
}

/* A * stands for a digest. */
static void assert_names(const char *wanted, const char *found)
{
    const char *want = wanted, *at = found;
    for (; *want == '*' || (*want && *want == *at); want++)
        at += *want == '*' ? strspn(at, "0123456789abcdef") : 1;
    if (*want || *at)
        fail_msg("%s is not %s", found, wanted);
}

static void check(void **state)
{
    const Case *c = *state;
    const char *text = str_or(c->parent, PARENT("", ""));
    AUTO_JSON json_t *parent = yaml_read_one("parent", text, strlen(text), &(Err){0});
    AUTO_RENDER Render last = {0};
    AUTO_RENDER Render render = {0};
    translate(str_or(c->before, ""), parent, &(Render){0}, &last);
    translate(c->input, parent, &last, &render);
    AUTO_BUF Buf names = {0};
    AUTO_BUF Buf all = {0};
    for (size_t i = 0; i < render.count; i++) {
        AUTO_JSON json_t *object = json_loads(render.objects[i].json, 0, NULL);
        buf_addf(&names, "%s%s %s%s%s", i ? ", " : "", json_text(object, "kind"),
                 json_text(object, "metadata.name"), json_at(object, "spec.hold") ? "!" : "",
                 json_at(object, "spec.hold.placeholder") ? "?" : "");
        buf_adds(&all, render.objects[i].json);
    }
    assert_names(c->objects, buf_text(&names));
    if (c->has)
        assert_contains(buf_text(&all), c->has);
    if (c->lacks && str_contains(buf_text(&all), c->lacks))
        fail_msg("%s has %s", buf_text(&all), c->lacks);
}

int main(void)
{
    return RUN_TABLE(cases, check);
}
