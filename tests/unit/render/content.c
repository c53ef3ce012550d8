/* Manifests, kustomize and jsonnet. */
#include "sandbox.h"

#include "render/content.h"
#include "source/files/program.h"

#include <fcntl.h>

/* "m FILE NAME" writes a ConfigMap; "k DIR TEXT" a kustomization. */
#define PRELUDE                                                                                    \
    "m() { mkdir -p \"$(dirname $1)\"; "                                                           \
    "echo '{\"apiVersion\":\"v1\",\"kind\":\"ConfigMap\",\"metadata\":{\"name\":\"'$2'\"}}' >$1; " \
    "}; k() { mkdir -p $1; echo \"$2\" > $1/kustomization.yaml; }; "                               \
    "m outside/o.yaml o; k outside 'resources: [o.yaml]'; mkdir root; cd root; "

typedef struct {
    const char *name, *script;
    const char *paths; /* separated by spaces */
    const char *want;  /* "NAME@PLACE ...", or "!" and a part of the error */
} Case;

static Case manifests[] = {
    {"sorted, recursive, in any case", "m d/b.YML b; m d/a/z.json z; m d/c.yaml c; m d/x.txt x",
     "d", "z@d/a/z.json:1 b@d/b.YML:1 c@d/c.yaml:1"},
    {"the given order holds", "m a.yaml a; m b.txt b", "b.txt a.yaml", "b@b.txt:1 a@a.yaml:1"},
    {"no path is the top", "m a.yaml a", "", "a@a.yaml:1"},
    {"settings and hidden entries are skipped",
     "m a.yaml a; m .b.yaml b; m .ci/c.yaml c; k . x; echo x > fleet.yaml", ".", "a@a.yaml:1"},
    {"a mounted ConfigMap is read once",
     "m ..2030/a.yaml a; ln -s ..2030 ..data; ln -s ..data/a.yaml a.yaml", ".", "a@a.yaml:1"},
    {"a file named twice is read once", "m d/a.yaml a; ln -s d e", "d/a.yaml d e ./d/../d/a.yaml",
     "a@d/a.yaml:1"},
    {"a broken link that is no manifest is passed over", "m a.yaml a; ln -s gone README.md", ".",
     "a@a.yaml:1"},
    {"a missing path", "m a.yaml a", "a.yaml gone", "!gone: No such file"},
    {"broken YAML", "mkdir d; printf 'a: 1\\nb: [' > d/a.yaml", "d", "!d/a.yaml:"},
    {"a path upwards", ":", "../outside", "!../outside: leaves the source"},
    {"a path out and back", "m a.yaml a", "../root/a.yaml", "!leaves the source"},
    {"an absolute path", ":", "/a.yaml", "!must be relative"},
    {"a link to a file outside", "ln -s ../outside/o.yaml a.yaml", ".", "!a.yaml: a link that"},
    {"a link to a folder outside", "ln -s ../outside d", ".", "!d: a link that"},
    {"a path through such a link", "ln -s ../outside d", "d/gone.yaml", "!leaves the source"},
    {"a neighbour with a longer name", "m ../root2/a.yaml a; ln -s ../root2 d", "d", "!leaves"},
    {"a broken link may have been a folder", "ln -s gone prod", ".", "!prod: a link that"},
    {"a link loop", "mkdir d; ln -s .. d/up", "d", "!d/up: a link that loops"},
    {"links to each other", "mkdir a b; ln -s ../b a/x; ln -s ../a b/y", "a", "!loops"},
    {"a FIFO in a folder", "mkfifo a.yaml", ".", "!neither a regular file"},
    {"a FIFO by name", "mkfifo a.yaml", "a.yaml", "!neither a regular file"},
    {"a dash is no standard input", ":", "-", "!-: No such file"},
};

static Case kustomizations[] = {
    {"an overlay of a base",
     "m base/a.yaml a; k base 'resources: [a.yaml]'; k prod '{resources: [../base], namePrefix: "
     "p-}'",
     "prod", "p-a@prod (as built):1"},
    {"an inline transformer",
     "m a.yaml a; k . '{resources: [a.yaml], transformers: [\"{apiVersion: builtin, kind: "
     "PrefixTransformer, metadata: {name: t}, prefix: t-, fieldSpecs: [{path: "
     "metadata/name}]}\"]}'",
     ".", "t-a@. (as built):1"},
    {"a URL as data",
     "k . 'configMapGenerator: [{name: a, literals: [\"u=http://\"], "
     "options: {disableNameSuffixHash: true}}]'",
     ".", "a@. (as built):1"},
    {"no kustomization", "mkdir d", "d", "!d: has no kustomization.yaml"},
    {"a missing resource", "k d 'resources: [gone.yaml]'", "d",
     "!d/kustomization.yaml: d/gone.yaml"},
    {"a base outside", "k . 'resources: [../outside]'", ".", "!leaves the source"},
    {"a base of a base outside", "k a 'bases: [../b]'; k b 'components: [../../outside]'", "a",
     "!b/kustomization.yaml"},
    {"a field in another case", "k . 'Resources: [../outside]'", ".", "!leaves the source"},
    {"a base through a link", "ln -s ../outside b; k . 'resources: [b]'", ".", "!leaves"},
    {"dots after a link", "mkdir -p a/b outside; ln -s a/b l; k . 'resources: [l/../../outside]'",
     ".", "!leaves the source"},
    {"dots after a NUL", "mkdir a; printf %s 'resources: [\"a\\0/../../outside\"]' > Kustomization",
     ".", "!not a path"},
    {"a kustomization that is a link", "ln -s ../outside/kustomization.yaml .", ".", "!leaves"},
    {"a generator's file outside",
     "ln -s ../outside/o.yaml f; k . 'configMapGenerator: [{name: a, files: [f]}]'", ".",
     "!leaves the source"},
    {"a remote base", "k . 'resources: [\"ssh:///x\"]'", ".", "!something remote"},
    {"a remote file", "k . 'configMapGenerator: [{name: a, files: [\"k=http:///x\"]}]'", ".",
     "!something remote"},
    {"a remote patch in a transformer",
     "echo 'path: http:///x' > t.yaml; k . 'transformers: [t.yaml]'", ".", "!something remote"},
    {"a folder of transformers",
     "m a.yaml a; k . '{resources: [a.yaml], transformers: [t]}'; k t 'resources: [t.yaml]'; "
     "echo '{apiVersion: builtin, kind: PrefixTransformer, metadata: {name: t}, prefix: x-, "
     "fieldSpecs: [{path: metadata/name}]}' > t/t.yaml",
     ".", "x-a@. (as built):1"},
    {"a remote patch deep in such a folder",
     "k . '{resources: [u], transformers: [t]}'; k t 'resources: [../u]'; "
     "k u 'resources: [t.yaml]'; echo 'path: http:///x' > u/t.yaml",
     ".", "!something remote"},
    {"such a folder may not patch its transformers",
     "k . 'transformers: [t]'; k t 'patches: [{patch: x}]'", ".", "!may only list"},
    {"a cycle", "k a 'resources: [../b]'; k b 'resources: [../a]'", "a", "!cycle"},
    {"a plugin",
     "m a.yaml a; echo '{apiVersion: x/v1, kind: T, metadata: {name: t, annotations: "
     "{config.kubernetes.io/function: \"exec: {path: ./t}\"}}}' > t.yaml; "
     "k . '{resources: [a.yaml], transformers: [t.yaml]}'",
     ".", "!plugin"},
};

static void assert_outcome(bool ok, const Render *render, const Err *err, const char *want)
{
    if (*want == '!') {
        assert_false(ok);
        assert_contains(err->text, want + 1);
        assert_lacks(err->text, sandbox.dir);
        assert_int_equal(err->kind, ERR_INPUT);
        return;
    }
    assert_ok(ok, *err);
    AUTO_BUF Buf got = {0};
    for (size_t i = 0; i < render->count; i++) {
        const RenderedObject *object = &render->objects[i];
        AUTO_JSON json_t *value = json_loads(object->json, 0, NULL);
        buf_addf(&got, "%s%s@%s", i ? " " : "", json_text(value, "metadata.name"), object->place);
    }
    assert_string_equal(buf_text(&got), want);
}

static bool render_as(const char *type, const char *root, const char *paths, Render *out, Err *err)
{
    AUTO_JSON json_t *spec = json_pack("{s:[]}", "paths");
    AUTO_FREE char *words = xstrdup(paths);
    for (char *rest = words, *word; (word = strsep(&rest, " "));)
        json_array_append_new(json_at(spec, "paths"), json_string(word));
    AUTO_CONTENT Content content = content_of_spec(type, spec);
    content.root = root;
    return content_render(&content, out, err);
}

static void assert_manifests(const char *root, const char *paths, const char *want)
{
    AUTO_RENDER Render render = {0};
    Err err;
    assert_outcome(render_as("manifests", root, paths, &render, &err), &render, &err, want);
}

static void assert_kustomize(const char *root, const char *path, const char *want)
{
    AUTO_RENDER Render render = {0};
    Err err;
    assert_outcome(render_as("kustomize", root, path, &render, &err), &render, &err, want);
}

static const Case *prepare(void **state)
{
    const Case *row = *state;
    assert_int_equal(sandbox_setup(NULL), 0);
    shell(PRELUDE "%s", row->script);
    return row;
}

static void check_manifests(void **state)
{
    const Case *row = prepare(state);
    assert_manifests("root", row->paths, row->want);
}

static void check_kustomization(void **state)
{
    const Case *row = prepare(state);
    assert_kustomize("root", row->paths, row->want);
}

static void the_users_own_paths_may_lead_anywhere(void **state)
{
    (void)state;
    shell(PRELUDE "ln -s ../outside d; k k 'resources: [../../outside]'");
    assert_manifests(NULL, "root/d", "o@root/d/o.yaml:1");
    assert_manifests(NULL, "", "!a path is empty");
    assert_kustomize(NULL, "root/k", "o@root/k (as built):1");
}

static void standard_input_and_pipes_are_read(void **state)
{
    (void)state;
    shell(PRELUDE ":");
    assert_int_equal(dup2(open("outside/o.yaml", O_RDONLY), STDIN_FILENO), STDIN_FILENO);
    assert_manifests(NULL, "- -", "o@stdin:1");

    int ends[2];
    assert_int_equal(pipe(ends), 0);
    const char *text = shell("cat outside/o.yaml");
    assert_int_equal(write(ends[1], text, strlen(text)), strlen(text));
    close(ends[1]);
    assert_int_equal(dup2(ends[0], 99), 99);
    assert_manifests(NULL, "/dev/fd/99", "o@/dev/fd/99:1");
}

static void kubectl_stands_in_for_kustomize(void **state)
{
    (void)state;
    shell(PRELUDE "ln -s \"$(command -v kubectl)\" .");
    AUTO_FREE char *path = xstrdup(getenv("PATH"));
    AUTO_FREE char *only_kubectl = realpath("root", NULL);
    AUTO_RENDER Render render = {0};
    Err err, missing;
    setenv("PATH", only_kubectl, 1);
    bool ok = render_as("kustomize", "outside", ".", &render, &err);
    unlink("root/kubectl");
    bool ok_without = render_as("kustomize", "outside", ".", &render, &missing);
    setenv("PATH", path, 1);
    assert_outcome(ok, &render, &err, "o@. (as built):1");
    assert_false(ok_without);
    assert_contains(missing.text, "kustomize program (or kubectl)");
}

#define OBJECT "{apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: 'a'}}"

static Case programs[] = {
    {"groups at any depth", "echo \"{x: [null, {y: " OBJECT "}]}\" > a.jsonnet", "a.jsonnet",
     "a@a.jsonnet $.x[1].y"},
    {"a name with a dash", "echo \"" OBJECT "\" > ./-e", "-e", "a@-e $"},
    {"text is no object", "echo '{x: \"y\"}' > a", "a", "!a $.x: "},
    {"half an object", "echo '{kind: \"A\"}' > a", "a", "!apiVersion"},
    {"an import that is commented out", "m b b; echo \"import 'b' // import 'gone'\" > a", "a",
     "b@a $"},
    {"an import that leaves", "echo \"import 'b'\" > a; echo \"import '../outside/o.yaml'\" > b",
     "a", "!b: import: ../outside/o.yaml: leaves"},
    {"an import through a link", "ln -s ../outside l; echo \"importstr 'l/o.yaml'\" > a", "a",
     "!leaves"},
    {"a linked file imports from the link's folder",
     "m outside/o.yaml inner; mkdir d; echo \"import '../outside/o.yaml'\" > d/a; ln -s d/a a", "a",
     "!leaves"},
};

static void check_program(void **state)
{
    const Case *row = *state;
    assert_int_equal(sandbox_setup(state), 0);
    shell(PRELUDE "%s", row->script);
    AUTO_RENDER Render render = {0};
    Err err;
    assert_outcome(render_as("jsonnet", "root", row->paths, &render, &err), &render, &err,
                   row->want);
}

static bool note_company(void *context, size_t index, Err *err)
{
    (void)context, (void)index;
    const char *argv[] = {"sh", "-c", "touch $$.on; sleep 0.1; ls *.on | wc -l >> seen; rm $$.on",
                          NULL};
    return program_run(PROGRAM_RENDERS, &(Command){.argv = argv}, NULL, NULL, err);
}

static void only_a_few_renderers_run_at_once(void **state)
{
    (void)state;
    Err err;
    assert_ok(task_each(12, 12, note_company, NULL, &err), err);
    assert_in_range(strtol(shell("sort -n seen | tail -1"), NULL, 10), 1, MAX_RENDERING_PROGRAMS);
}

static int all_tests(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_users_own_paths_may_lead_anywhere),
        SANDBOXED(standard_input_and_pipes_are_read),
        SANDBOXED(kubectl_stands_in_for_kustomize),
        SANDBOXED(only_a_few_renderers_run_at_once),
    };
    return RUN_TABLE(manifests, check_manifests) + RUN_TABLE(kustomizations, check_kustomization) +
           RUN_TABLE(programs, check_program) + cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
    return sandbox_run(all_tests);
}
