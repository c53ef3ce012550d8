/* A render from a damaged cache gives what the commit holds. */
#include "source/cache.h"

#include "render/content.h"
#include "source/files/trail.h"

#include <limits.h>

#define COMMIT                                                                                     \
    "git init -q -b main repo; cd repo; mkdir -p app/deep lib/real other gen/env js; "             \
    "m() { echo '{\"apiVersion\":\"v1\",\"kind\":\"ConfigMap\",\"metadata\":{\"name\":\"'$2'\"}}'" \
    " >$1; }; m app/a.yaml aaa; m app/deep/b.yaml bbb; m lib/real/c.yaml ccc; m other/o.yaml o; "  \
    "ln -s real lib/alias; ln -s ../lib/alias/c.yaml app/c.yaml; echo k=aaa > gen/env/e; "         \
    "echo 'configMapGenerator: [{name: g, envs: [env/e]}]' > gen/kustomization.yaml; "             \
    "echo \"import '../app/a.yaml'\" > js/main.jsonnet; git add -A; git commit -qm all"

typedef enum { BEFORE, AFTER_READING, WHILE_RENDERING, EVERY_TIME } When;

typedef struct {
    const char *name, *path;
    const char *damage; /* run in the checkout */
    When when;
    int reads; /* that it takes */
} Case;

static const Case cases[] = {
    {"a file is missing", "app", "rm app/a.yaml", BEFORE, 2},
    {"a folder is missing", "app", "rm -r app/deep", BEFORE, 2},
    {"the content's own folder is missing", "app", "rm -r app", BEFORE, 2},
    {"a file is emptied", "app", ": > app/deep/b.yaml", BEFORE, 2},
    {"a file is added", "app", "cp other/o.yaml app", BEFORE, 2},
    {"a file changes, with its size and time kept", "app",
     "cp -p app/a.yaml $T; sed s/aaa/zzz/ $T > app/a.yaml; touch -r $T app/a.yaml", BEFORE, 2},
    {"a link's target is missing", "app", "rm lib/real/c.yaml", BEFORE, 2},
    {"a link on the way is missing", "app", "rm lib/alias", BEFORE, 2},
    {"the checkout is removed", "app", "rm -r \"$PWD\"", BEFORE, 2},
    {"the whole cache is removed", "app", "cd ../../..; rm -r cache", BEFORE, 2},
    {"a file goes after it was read", "app", "rm app/a.yaml", AFTER_READING, 2},
    {"only kustomize reads the file", "gen", "echo k=zzz > gen/env/e", WHILE_RENDERING, 2},
    {"only jsonnet reads the file", "js/main.jsonnet", "echo {} > app/a.yaml", WHILE_RENDERING, 2},
    {"what is not used is not looked at", "app", ": > other/o.yaml", BEFORE, 1},
    {"a disk that keeps losing files is an error", "app", "rm app/a.yaml", EVERY_TIME, 3},
};

typedef struct {
    const Case *c;
    bool damaging;
    int reads;
    const char *root;
    Render render;
} Reading;

static void damage(void *context)
{
    const Reading *reading = context;
    shell("T=$PWD/spare; cd '%s'; %s", reading->root, reading->c->damage);
}

static bool read_content(void *context, const Checkout *checkout, Err *err)
{
    Reading *reading = context;
    const Case *c = reading->c;
    bool now = reading->damaging && (reading->reads++ == 0 || c->when == EVERY_TIME);
    const char *root = reading->root = checkout_dir(checkout);
    render_free(&reading->render);
    if (now && (c->when == BEFORE || c->when == EVERY_TIME))
        damage(reading);
    /* It begins when this task waits for the renderer. */
    Task *meanwhile = now && c->when == WHILE_RENDERING ? task_start(damage, reading) : NULL;
    AUTO_CONTENT Content content = content_of_paths(str_eq(c->path, "app")   ? "manifests"
                                                    : str_eq(c->path, "gen") ? "kustomize"
                                                                             : "jsonnet",
                                                    &(StrList){(char *[]){(char *)c->path}, 1});
    content.root = root;
    bool ok = content_render(&content, &reading->render, err);
    if (meanwhile)
        task_join(meanwhile);
    if (now && c->when == AFTER_READING)
        damage(reading);
    return ok;
}

/* As the kinds do that unpack an archive. */
static bool copy_to_disk(const FetchJob *job UNUSED, const Revision *revision UNUSED,
                         const char *dir, Fetched *out, Err *err)
{
    AUTO_SEAL Seal seal = {0};
    shell("cp -a repo/* '%s'", dir);
    bool ok = seal_make(dir, &seal, err);
    *out = (Fetched){.files = seal.files};
    return ok;
}

static Remote commit_all(void)
{
    static SourceKind on_disk;
    on_disk = git_source;
    on_disk.fetch = copy_to_disk;
    static char url[PATH_MAX];
    shell(COMMIT);
    snprintf(url, sizeof url, "%s", shell("echo file://$PWD/repo"));
    return (Remote){.kind = &on_disk, .url = url, .allow_file = true};
}

static void check(void **state)
{
    const Case *c = *state;
    assert_int_equal(cache_setup(state), 0);
    Remote remote = commit_all();
    AUTO_REVISION Revision revision = must_pin(&remote, "");
    Reading whole = {.c = c}, damaged = {c, .damaging = true};
    Err err;
    assert_ok(READ_OK == source_read(cache, &remote, &revision, read_content, &whole, &err), err);
    bool ok = READ_OK == source_read(cache, &remote, &revision, read_content, &damaged, &err);
    assert_int_equal(damaged.reads, c->reads);
    if (c->when == EVERY_TIME) {
        assert_false(ok);
        assert_contains(err.text, "changed or removed in the disk cache");
    } else {
        assert_ok(ok, err);
        assert_int_equal(damaged.render.count, whole.render.count);
        for (size_t i = 0; i < whole.render.count; i++)
            assert_string_equal(damaged.render.objects[i].json, whole.render.objects[i].json);
        assert_string_equal(shell("ls -d cache/*/* | wc -l"), "1");
    }
    render_free(&whole.render);
    render_free(&damaged.render);
    cache_teardown(state);
}

static const struct PackCase {
    const char *name, *damage;
} pack_cases[] = {
    {"a pack is missing", "rm -f $P"},
    {"a pack is cut short", "chmod u+w $P; truncate -s 300 $P"},
    {"a pack is overwritten",
     "chmod u+w $P; dd if=/dev/zero of=$P bs=1 seek=200 count=$(($(wc -c <$P) - 250)) "
     "conv=notrunc status=none"},
    {"the cache is removed", "rm -rf cache"},
};

static void check_pack(void **state)
{
    const struct PackCase *row = *state;
    assert_int_equal(cache_setup(state), 0);
    Remote remote = commit_all();
    remote.kind = &git_source;
    AUTO_REVISION Revision revision = must_pin(&remote, "");
    checkout_release(must_check_out(&remote, &revision));
    shell("P=$(find cache -name '*.pack'); %s", row->damage);
    /* Until then, the program that reads it has the old pack open. */
    while (!str_eq(shell("grep -ls \"$PWD/cache\" /proc/[0-9]*/maps | wc -l"), "0"))
        task_sleep(100);
    Reading reading = {.c = &(Case){.path = "app"}};
    Err err;
    assert_ok(READ_OK == source_read(cache, &remote, &revision, read_content, &reading, &err), err);
    assert_int_equal(reading.render.count, 3);
    render_free(&reading.render);
    cache_teardown(state);
}

static bool damage_first_copy(void *reads, const Checkout *checkout, Err *err)
{
    AUTO_FREE char *copy = dir_make_temp(source_cache_dir(cache), err);
    shell("cp -r %s/other %s", checkout_dir(checkout), copy);
    AUTO_SEAL Seal seal = {0};
    bool sealed = seal_make(copy, &seal, err);
    if ((*(int *)reads)++ == 0)
        shell("rm %s/other/o.yaml", copy);
    return sealed && trail_check_copy(&seal, err);
}

static void a_damaged_copy_is_made_again(void **state)
{
    (void)state;
    Remote remote = commit_all();
    AUTO_REVISION Revision revision = must_pin(&remote, "");
    int reads = 0;
    Err err;
    assert_ok(READ_OK == source_read(cache, &remote, &revision, damage_first_copy, &reads, &err),
              err);
    assert_int_equal(reads, 2);
}

static void a_holder_can_verify_every_file(void **state)
{
    (void)state;
    Remote remote = commit_all();
    AUTO_REVISION Revision revision = must_pin(&remote, "");
    Checkout *held = must_check_out(&remote, &revision);
    Err err;
    assert_ok(checkout_verify(held, &err), err);
    shell(": > %s/gen/env/e", checkout_dir(held));
    assert_false(checkout_verify(held, &err));
    assert_contains(err.text, "gen/env/e was changed");
    assert_file(&remote, &revision, "gen/env/e", "k=aaa\n");
    checkout_release(held);
}

static int all_tests(void)
{
    const struct CMUnitTest tests[] = {WITH_CACHE(a_damaged_copy_is_made_again),
                                       WITH_CACHE(a_holder_can_verify_every_file)};
    return RUN_TABLE(cases, check) + RUN_TABLE(pack_cases, check_pack) +
           cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
    return sandbox_run(all_tests);
}
