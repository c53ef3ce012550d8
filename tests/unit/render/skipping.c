/* Where a commit leaves all that a render has read as it was, rendering gives the same again. The
 * answer is checked against the working copy, so it shares no code with the reading of commits.
 * SKIPPING_SEED and SKIPPING_ROUNDS give a longer run. */
#include "source/cache.h"

#include "render/common/shared.h"
#include "render/content.h"

#include <limits.h>

#define OBJECT "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {a: 'v%u'}}\n"

typedef struct {
    const char *type, *spec;
    Buf reads;
    char *result; /* of the render that has read those; NULL if there is none */
} App;

static App apps[] = {
    {"manifests", "{paths: [plain]}", {0}, NULL},
    {"manifests", "{paths: [plain, base/a.yaml], ignore: {}}", {0}, NULL},
    {"kustomize", "{path: overlay}", {0}, NULL},
    {"kustomize", "{path: plain, generate: true, ignore: {}}", {0}, NULL},
    {"helm", "{path: chart}", {0}, NULL},
    {"helm", "{path: chart, defaultValuesFiles: [values/a.yaml]}", {0}, NULL},
    {"jsonnet", "{path: code/main.jsonnet, libs: [vendor]}", {0}, NULL},
};

/* Each path has a few texts, which may use a name and a number. "->" makes it a link. */
typedef struct {
    const char *path;
    bool is_optional;
    const char *texts[3];
} File;

static const File files[] = {
    {"plain/a.yaml", false, {OBJECT}},
    {"plain/b.yaml", true, {OBJECT, "->../base/b.yaml", "->../alias/a.yaml"}},
    {"plain/deep/c.yaml", true, {OBJECT}},
    {"plain/deep/kustomization.yaml", true, {"resources: [../../base/b.yaml]", "resources: []"}},
    {"plain/notes.txt", true, {OBJECT}},
    {"plain/.sourceignore", true, {"a.yaml", "deep/"}},
    {".sourceignore", true, {"b.yaml", "c.yaml"}},
    {"alias", false, {"->base", "->spare"}},
    {"spare/a.yaml", false, {OBJECT}},
    {"spare/kustomization.yaml", false, {"resources: [a.yaml]"}},
    {"base/a.yaml", false, {OBJECT}},
    {"base/b.yaml", false, {OBJECT}},
    {"base/kustomization.yaml", false, {"resources: [a.yaml]", "resources: [a.yaml, b.yaml]"}},
    {"base/kustomization.yml", true, {"resources: [b.yaml]"}},
    {"overlay/kustomization.yaml",
     false,
     {"{resources: [../base], configMapGenerator: [{name: g, envs: [env]}]}",
      "{resources: [../alias, ../plain/a.yaml], namePrefix: %s%u-}"}},
    {"overlay/env", false, {"%s=%u"}},
    {"chart/Chart.yaml", false, {"{apiVersion: v2, name: c, version: 1.0.0, description: %s%u}"}},
    {"chart/values.yaml", false, {"v: %s%u"}},
    {"chart/templates/a.yaml",
     false,
     {"{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Values.v }} }, "
      "data: {a: '{{ range $_, $text := .Files.Glob \"files/*\" }}{{ toString $text }}{{ end "
      "}}'}}"}},
    {"chart/templates/b.yaml", true, {OBJECT}},
    {"chart/files/one", true, {"%s%u"}},
    {"chart/.helmignore", true, {"files/", "b.yaml"}},
    {"values/a.yaml", false, {"v: %s%u", "->b.yaml"}},
    {"values/b.yaml", false, {"v: %s%u"}},
    {"code/main.jsonnet",
     false,
     {"{apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: import 'name.libsonnet'}}"}},
    {"code/name.libsonnet", true, {"'%s%u'", "importstr '../vendor/text'"}},
    {"vendor/name.libsonnet", false, {"'%s%u'", "importstr 'text'", "->../alias/name.libsonnet"}},
    {"vendor/text", false, {"%s%u"}},
    {"base/name.libsonnet", false, {"'%s%u'"}},
    {"spare/name.libsonnet", false, {"importstr '../vendor/text'"}},
    {"README", true, {"%s%u"}},
};

static unsigned seed;

static unsigned below(size_t limit)
{
    return (unsigned)rand_r(&seed) % (unsigned)limit;
}

static void change(const File *file, bool is_first)
{
    size_t count = 1;
    while (count < COUNT(file->texts) && file->texts[count])
        count++;
    const char *text = file->texts[is_first ? 0 : below(count)];
    AUTO_FREE char *path = path_join("repo", file->path);
    bool was_there = unlink(path) == 0;
    if (file->is_optional && (is_first || was_there) && below(is_first ? 4 : 3) != 0)
        return;
    AUTO_FREE char *name = xasprintf("f%d", (int)(file - files));
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    AUTO_FREE char *filled = xasprintf(text, name, below(1000));
    put(path, filled);
    if (str_starts(text, "->"))
        assert_true(unlink(path) == 0 && symlink(text + 2, path) == 0);
}

/* NULL if it fails. */
static char *render_in(const char *root, const App *app, Err *err)
{
    AUTO_JSON json_t *spec = yaml_read_one("spec", app->spec, strlen(app->spec), err);
    AUTO_CONTENT Content content = content_of_spec(app->type, spec);
    AUTO_RENDER Render render = {0};
    content.root = root;
    content.name = "app";
    shared_runs_forget();
    if (!content_render(&content, &render, err))
        return NULL;
    Buf text = {0};
    for (size_t i = 0; i < render.count; i++)
        buf_addf(&text, "%s %s\n", render.objects[i].place, render.objects[i].json);
    return buf_take(&text);
}

static bool render_and_note(void *context, const Checkout *checkout, Err *err)
{
    App *app = context;
    free(app->result);
    app->result = render_in(checkout_dir(checkout), app, err);
    assert_true(!app->result || checkout_reads(checkout, &app->reads));
    return app->result != NULL;
}

static void skipping_gives_what_rendering_gives(void **state)
{
    (void)state;
    int64_t first_seed = 1, rounds = 30, skipped = 0, rendered = 0;
    str_to_int(getenv("SKIPPING_SEED"), &first_seed);
    str_to_int(getenv("SKIPPING_ROUNDS"), &rounds);
    seed = (unsigned)first_seed;
    shell("git init -q -b main repo");
    AUTO_FREE char *url = xstrdup(shell("echo file://$PWD/repo"));
    Remote remote = {.kind = &git_source, .url = url, .allow_file = true};
    for (size_t i = 0; i < COUNT(files); i++)
        change(&files[i], true);
    for (int64_t round = 0; round < rounds; round++) {
        for (unsigned changes = 1 + below(3); changes > 0; changes--)
            change(&files[below(COUNT(files))], false);
        shell("cd repo; git add -A; git commit -q --allow-empty -m change");
        AUTO_REVISION Revision revision = must_pin(&remote, "");
        Checkout *checkout = must_check_out(&remote, &revision);
        for (App *app = apps; app < apps + COUNT(apps); app++) {
            Err err;
            bool skips =
                app->result && checkout_has_reads(checkout, app->reads.data, app->reads.len);
            skipped += skips;
            rendered += !skips && source_read(cache, &remote, &revision, render_and_note, app,
                                              &err) == READ_OK;
            AUTO_FREE char *expected = render_in("repo", app, &err);
            if (!str_eq(app->result, expected))
                fail_msg("round %d, %s %s, %s:\n%s\nand not\n%s", (int)round, app->type, app->spec,
                         skips ? "skipped" : "rendered", str_or(app->result, "a failure"),
                         expected ?: err.text);
        }
        checkout_release(checkout);
    }
    print_message("%d skipped, %d rendered\n", (int)skipped, (int)rendered);
    assert_true(skipped > rendered && rendered > rounds / 2);
    for (App *app = apps; app < apps + COUNT(apps); app++) {
        buf_free(&app->reads);
        free(app->result);
    }
}

static int all_tests(void)
{
    const struct CMUnitTest tests[] = {WITH_CACHE(skipping_gives_what_rendering_gives)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
    return sandbox_run(all_tests);
}
