#include "source/cache.h"

#include "source/git/url.h"

static Server daemon_server, web, other_web;

static void commit(const char *text)
{
    put("repo/file", text);
    shell("cd repo; git add -A; git commit -qm change; git update-server-info");
}

static Remote make_repository(const char *options)
{
    shell("git init -q -b trunk %s repo", options);
    commit("one");
    return (Remote){.kind = &git_source, .url = served_url("git://", &daemon_server, "", "repo")};
}

static void assert_pins(const Remote *remote, const char *selector, const char *name,
                        const char *ref)
{
    AUTO_REVISION Revision revision = must_pin(remote, selector);
    assert_string_equal(revision.name, name);
    assert_string_equal(revision.id, shell("git -C repo rev-parse '%s^{commit}'", ref));
    AUTO_FREE char *label = xasprintf("%s@%.7s", name, revision.id);
    assert_string_equal(revision.label, label);
}

static void selectors_pin_commits(void **state)
{
    (void)state;
    Remote remote = make_repository("");
    shell("cd repo; git tag -am note v1.9.0; git branch same; git branch 1.99.0; git tag latest");
    commit("two");
    shell("cd repo; git tag v1.10.0; git tag v2.0.0-rc.1; git tag same");
    assert_pins(&remote, "", "trunk", "HEAD");
    assert_pins(&remote, "branch: same", "same", "HEAD~");
    assert_pins(&remote, "tag: same", "same", "HEAD");
    assert_pins(&remote, "tag: v1.9.0", "v1.9.0", "HEAD~");
    assert_pins(&remote, "semver: '>=1'", "v1.10.0", "HEAD");
    assert_pins(&remote, "semver: ~1.9", "v1.9.0", "HEAD~");

    AUTO_LISTING Listing *listing = must_list(&remote, NULL);
    assert_unresolved(listing, "branch: gone", "no branch \"gone\"");
    assert_unresolved(listing, "branch: --upload-pack=x", "not a valid name");
    assert_pins(&remote, "revision: 1.9.x", "v1.9.0", "HEAD~");
    assert_pins(&remote, "revision: v1.9.0", "v1.9.0", "HEAD~");
    assert_pins(&remote, "revision: trunk", "trunk", "HEAD");
    assert_unresolved(listing, "revision: 3.x", "no branch or tag");
    assert_unresolved(listing, "semver: ^3", "no tag that matches");
    assert_unresolved(listing, "semver: latest", "neither a version nor a range");
    assert_unresolved(listing, "commit: abc1234", "not a full hash");
    assert_unresolved(listing, "tag: 1.10", "tag must be a string");
    assert_unresolved(listing, "{branch: trunk, tag: same}", "only one");
}

static void listings_differ_when_a_ref_moves(void **state)
{
    (void)state;
    shell("git init -q repo");
    Remote remote = {.kind = &git_source, .url = served_url("git://", &daemon_server, "", "repo")};
    AUTO_LISTING Listing *empty = must_list(&remote, NULL);
    assert_unresolved(empty, "", "is empty");
    commit("one");
    AUTO_LISTING Listing *first = must_list(&remote, empty);
    shell("git -C repo update-ref refs/pull/1/head HEAD");
    AUTO_LISTING Listing *again = must_list(&remote, first);
    assert_true(listing_equal(first, again));
    commit("two");
    AUTO_LISTING Listing *moved = must_list(&remote, again);
    assert_false(listing_equal(again, moved));
}

static void files_come_out_as_committed(void **state)
{
    (void)state;
    Remote remote = make_repository("");
    commit("$Id$ $Format:%H$\n");
    shell("cd repo; echo 'file eol=crlf ident export-ignore export-subst' > .gitattributes; "
          "ln -s file link; git add .gitattributes link; git commit -qm attributes");
    put("home/.gitconfig", "[broken");
    AUTO_FREE char *home = realpath("home", NULL);
    setenv("HOME", home, 1);
    AUTO_REVISION Revision revision = must_pin(&remote, "");
    assert_file(&remote, &revision, "link", "$Id$ $Format:%H$\n");
    assert_string_equal(shell("find cache -name file"), "");
}

static void a_pinned_commit_is_fetched_after_its_branch_moved_on(void **state)
{
    (void)state;
    Remote remote = make_repository("");
    AUTO_REVISION Revision revision = must_pin(&remote, "branch: trunk");
    commit("two");
    assert_file(&remote, &revision, "file", "one");
    remote.url = served_url("http://", &web, "", "repo/.git");
    assert_file(&remote, &revision, "file", "one");
    str_assign(&revision.id, "0123456789012345678901234567890123456789");
    assert_no_checkout(&remote, &revision, "no branch or tag leads to commit 0123");
}

static void a_checkout_knows_the_fleet_files_at_its_top(void **state)
{
    (void)state;
    Remote remote = make_repository("");
    put("repo/Fleet.yml", "");
    put("repo/app/fleet.yaml", "");
    commit("two");
    AUTO_REVISION Revision revision = must_pin(&remote, "");
    Checkout *checkout = must_check_out(&remote, &revision);
    assert_int_equal(checkout_fleet_files(checkout)->count, 1);
    assert_string_equal(checkout_fleet_files(checkout)->items[0], "Fleet.yml");
    checkout_release(checkout);
}

static void sha256_repositories_work(void **state)
{
    (void)state;
    Remote remote = make_repository("--object-format=sha256");
    AUTO_REVISION Revision revision = must_pin(&remote, "");
    assert_int_equal(strlen(revision.id), 64);
    assert_file(&remote, &revision, "file", "one");
}

static bool visit_nothing(void *context UNUSED, const char *path UNUSED, const Node *file UNUSED,
                          Err *err UNUSED)
{
    return true;
}

static bool walk(void *path, const Checkout *checkout, Err *err)
{
    AUTO_NODE Node top = {0};
    return node_find(checkout_dir(checkout), path, &top, err) &&
           tree_walk(&top, &(Walker){NULL, visit_nothing, NULL}, err);
}

static void assert_no_walk(const Remote *remote, const char *selector, char *path, const char *part)
{
    AUTO_REVISION Revision revision = must_pin(remote, selector);
    Err err;
    assert_int_equal(source_read(cache, remote, &revision, walk, path, &err), READ_FAILED);
    assert_contains(err.text, part);
    assert_int_equal(err.kind, ERR_INPUT);
}

static void a_crafted_tree_harms_only_who_reads_it(void **state)
{
    (void)state;
    Remote remote = make_repository("");
    shell("cd repo; tree=$(git rev-parse HEAD:); for level in 1 2 3; do "
          "tree=$(for i in $(seq 50); do printf '040000 tree %%s\\t%%s\\n' $tree $i; done | "
          "git mktree); done; git branch wide $(git commit-tree -m wide $tree)");
    AUTO_REVISION Revision wide = must_pin(&remote, "branch: wide");
    assert_file(&remote, &wide, "1/2/3/file", "one");
    assert_no_walk(&remote, "branch: wide", ".", "more than 200000 files");
    shell("cd repo; up=$(printf '040000 tree %%s\\t..\\n' $(git rev-parse HEAD:) | git mktree); "
          "top=$(printf '040000 tree %%s\\tapp\\n' $up | git mktree); "
          "git branch up $(git commit-tree -m up $top)");
    assert_no_walk(&remote, "branch: up", "app", "an invalid name");
}

static void a_submodule_without_a_url_is_not_an_empty_folder(void **state)
{
    (void)state;
    Remote remote = make_repository("");
    shell("cd repo; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),in; "
          "git commit -qm in");
    assert_no_walk(&remote, "", "in", "no .gitmodules");
}

static void a_later_commit_brings_only_what_it_changed(void **state)
{
    (void)state;
    Remote remote = make_repository("");
    shell("head -c 300000 /dev/urandom > repo/large");
    for (char text[] = "1"; text[0] <= '3'; text[0]++) {
        commit(text);
        AUTO_REVISION Revision revision = must_pin(&remote, "");
        assert_file(&remote, &revision, "file", text);
    }
    assert_string_equal(shell("find cache -name '*.pack' | wc -l"), "3");
    assert_string_equal(shell("find cache -name '*.pack' -size +10k | wc -l"), "1");
}

static void submodules_may_be_left_out_and_do_not_nest_without_end(void **state)
{
    (void)state;
    Remote remote = make_repository("");
    shell("cd repo; mkdir in; printf '[submodule \"a\"]\\npath = in\\nurl = ./\\n' > .gitmodules; "
          "git add .gitmodules; for i in 1 2 3 4 5 6; do git tag depth$i; "
          "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),in; git commit -qm $i; "
          "done");
    AUTO_REVISION Revision deepest = must_pin(&remote, "tag: depth6");
    assert_file(&remote, &deepest, "in/in/in/in/in/file", "one");
    AUTO_REVISION Revision too_deep = must_pin(&remote, "");
    assert_no_checkout(&remote, &too_deep, "nested 5 deep");
    shell("cd repo; echo 'update = none' >> .gitmodules; git add .gitmodules; git commit -qm none");
    AUTO_REVISION Revision left_out = must_pin(&remote, "");
    assert_file(&remote, &left_out, "file", "one");
}

static void a_password_reaches_its_server_and_nothing_else(void **state)
{
    (void)state;
    Remote remote = make_repository("");
    remote.url = served_url("http://reader:s3%20cret@", &web, "/private", "repo/.git");
    AUTO_REVISION Revision revision = must_pin(&remote, "");
    assert_file(&remote, &revision, "file", "one");

    remote.url = served_url("http://reader:wrong-secret@", &web, "/private", "repo/.git");
    assert_no_listing(&remote, "Authentication failed", ERR_FAILED);
    assert_no_checkout(&remote, &revision, "Authentication failed");
    remote.url = served_url("http://", &web, "/private", "repo/.git");
    assert_no_listing(&remote, "prompts disabled", ERR_FAILED);
    AUTO_FREE char *detour = xasprintf("/moved/%d/private", other_web.port);
    remote.url = served_url("http://reader:s3%20cret@", &web, detour, "repo/.git");
    assert_no_listing(&remote, "does not follow a redirect", ERR_FAILED);
}

typedef struct {
    Remote remote;
    Revision revision;
    Checkout *checkouts[10];
} Crowd;

static bool list_and_check_out(void *context, size_t index, Err *err)
{
    Crowd *crowd = context;
    AUTO_LISTING Listing *listing = source_list(cache, &crowd->remote, NULL, err);
    crowd->checkouts[index] = source_checkout(cache, &crowd->remote, &crowd->revision, err);
    return listing && crowd->checkouts[index];
}

/* Notes the arguments of each run of git in the file "runs", and what that starts in "trace". Adds
 * options. Gives the old PATH. */
static char *spy_on_git(const char *options)
{
    shell("mkdir bin; printf '#!/bin/sh\\necho \"$*\" >> %%s/runs\\n"
          "GIT_TRACE=%%s/trace exec %%s %s \"$@\"\\n' \"$PWD\" \"$PWD\" "
          "\"$(command -v git)\" > bin/git; chmod +x bin/git",
          options);
    char *old = xstrdup(getenv("PATH"));
    AUTO_FREE char *bin = realpath("bin", NULL);
    AUTO_FREE char *path = xasprintf("%s:%s", bin, old);
    setenv("PATH", path, 1);
    return old;
}

static void callers_share_listings_and_checkouts(void **state)
{
    (void)state;
    make_repository("");
    Crowd crowd = {
        .remote = {.kind = &git_source,
                   .url = served_url("http://reader:s3%20cret@", &web, "/private", "repo/.git")}};
    crowd.revision = must_pin(&crowd.remote, "");
    AUTO_FREE char *path = spy_on_git("");
    Err err;
    bool ok =
        task_each(COUNT(crowd.checkouts), COUNT(crowd.checkouts), list_and_check_out, &crowd, &err);
    setenv("PATH", path, 1);
    assert_ok(ok, err);
    assert_string_equal(shell("grep -c ls-remote runs"), "2");
    assert_string_equal(shell("grep -c depth=1 runs"), "1");
    assert_lacks(shell("cat runs"), "cret");
    for (size_t i = 0; i < COUNT(crowd.checkouts); i++) {
        assert_ptr_equal(crowd.checkouts[i], crowd.checkouts[0]);
        checkout_release(crowd.checkouts[i]);
    }
    revision_free(&crowd.revision);
}

static void a_server_may_refuse_to_be_asked_by_hash(void **state)
{
    (void)state;
    Remote remote = make_repository("");
    AUTO_REVISION Revision revision = must_pin(&remote, "");
    commit("two");
    /* In version 0 of the protocol, only what is advertised can be asked for. */
    AUTO_FREE char *path = spy_on_git("-c protocol.version=0");
    assert_file(&remote, &revision, "file", "one");
    setenv("PATH", path, 1);
    assert_string_equal(shell("grep -o 'depth=[0-9]*' runs | xargs"), "depth=1 depth=50");
    assert_lacks(shell("cat runs"), "refs/heads/*");
}

static void assert_head_has(const Remote *remote, const char *path, const char *text)
{
    AUTO_REVISION Revision revision = must_pin(remote, "");
    assert_file(remote, &revision, path, text);
}

/* Each step brings back objects that lie behind what has been fetched. */
static void follow_a_winding_history(const char *server_settings)
{
    Remote remote = make_repository("");
    shell("cd repo; git branch side; %s", server_settings);
    commit("two");
    commit("three");
    AUTO_FREE char *path = spy_on_git("");
    assert_head_has(&remote, "file", "three");
    shell("rm trace");
    commit("one");
    assert_head_has(&remote, "file", "one");
    shell("cd repo; git checkout -q side; printf side > other; git add -A; git commit -qm side; "
          "git checkout -q trunk; git merge -qm merge side");
    assert_head_has(&remote, "other", "side");
    commit("four");
    commit("five");
    commit("six");
    assert_head_has(&remote, "file", "six");
    shell("git -C repo reset -q --hard HEAD~6");
    assert_head_has(&remote, "file", "two");
    setenv("PATH", path, 1);
    assert_string_equal(shell("grep -c ^init runs"), "1");
}

static void a_later_fetch_does_not_walk_the_whole_tree(void **state)
{
    (void)state;
    follow_a_winding_history("git config uploadpack.allowFilter true");
    assert_contains(shell("cat trace"), "index-pack");
    assert_lacks(shell("cat trace"), "rev-list");
    assert_lacks(shell("cat trace"), "pack-objects --exclude-promisor");
}

static void a_server_that_refuses_filters_is_asked_for_one_once(void **state)
{
    (void)state;
    follow_a_winding_history(
        "git config uploadpack.allowFilter true; git config uploadpackfilter.allow false");
    assert_string_equal(shell("grep -c promisor runs"), "1");
}

static void a_server_that_gives_nothing_is_asked_once(void **state)
{
    (void)state;
    Remote remote = {.kind = &git_source, .url = served_url("http://", &web, "", "gone")};
    Revision revision = {.id = "0123456789012345678901234567890123456789", .name = "trunk"};
    AUTO_FREE char *path = spy_on_git("");
    assert_no_checkout(&remote, &revision, "not found");
    setenv("PATH", path, 1);
    assert_string_equal(shell("grep -c ^fetch runs"), "1");
}

static void only_a_few_idle_revisions_stay(void **state)
{
    (void)state;
    Remote remote = make_repository("");
    AUTO_REVISION Revision first = must_pin(&remote, "");
    Checkout *held = must_check_out(&remote, &first);
    for (char text[] = "1"; text[0] <= '5'; text[0]++) {
        commit(text);
        AUTO_REVISION Revision revision = must_pin(&remote, "");
        assert_file(&remote, &revision, "file", text);
    }
    AUTO_REVISION Revision oldest_kept = must_pin(&remote, "");
    AUTO_REVISION Revision dropped = must_pin(&remote, "");
    str_assign(&oldest_kept.id, shell("git -C repo rev-parse HEAD~2"));
    str_assign(&dropped.id, shell("git -C repo rev-parse HEAD~3"));
    shell("rm -r repo");
    assert_file(&remote, &oldest_kept, "file", "3");
    assert_no_checkout(&remote, &dropped, "repository not exported");
    checkout_release(held);
    assert_file(&remote, &first, "file", "one");
    assert_no_listing(&remote, remote.url, ERR_FAILED);
}

static void wait_for_silent_server(void *context)
{
    Revision revision = {.id = "0123456789012345678901234567890123456789"};
    Err err;
    if (source_checkout(cache, context, &revision, &err) || err.kind != ERR_CANCELLED)
        put("wrong-outcome", "");
}

static void a_silent_server_holds_up_nobody_else(void **state)
{
    (void)state;
    int port, listener = bind_loopback(&port);
    assert_int_equal(listen(listener, 8), 0);
    AUTO_FREE char *url = xasprintf("git://127.0.0.1:%d/x", port);
    Remote silent = {.kind = &git_source, .url = url}, remote = make_repository("");
    Task *waiters[] = {task_start(wait_for_silent_server, &silent),
                       task_start(wait_for_silent_server, &silent)};
    AUTO_REVISION Revision revision = must_pin(&remote, "");
    assert_file(&remote, &revision, "file", "one");
    for (size_t i = 0; i < COUNT(waiters); i++) {
        assert_false(task_done(waiters[i]));
        task_stop(&waiters[i]);
    }
    close(listener);
    assert_false(file_exists("wrong-outcome"));
    assert_string_equal(shell("ls cache/* | wc -l"), "1");
}

static void opening_clears_only_what_the_dead_left(void **state)
{
    (void)state;
    put("cache/convoy-sources-dead/half/file", "");
    put("cache/unrelated/file", "");
    Err err;
    SourceCache *second = source_cache_open("cache", &err);
    assert_ok(second, err);
    assert_false(file_exists("cache/convoy-sources-dead"));
    assert_string_equal(shell("ls cache | wc -l"), "3");
    source_cache_close(second);
    assert_string_equal(shell("ls cache | wc -l"), "2");
}

typedef struct {
    const char *url, *shown; /* NULL if it is refused */
} UrlCase;

static UrlCase urls[] = {
    {"https://me:secret@git.test/a.git?secret", "https://git.test/a.git"},
    {"https://secret@git.test/a.git", "https://git.test/a.git"},
    {"ssh://git@git.test:22/a.git", "ssh://git@git.test:22/a.git"},
    {"git@git.test:team/a.git", "git@git.test:team/a.git"},
    {"git://[::1]/a.git", "git://[::1]/a.git"},
    {"file:///srv/a.git", NULL},
    {"file:a.git", NULL},
    {"/srv/a.git", NULL},
    {"./a:b", NULL},
    {"a.git", NULL},
    {"ext::true", NULL},
    {"ftp://git.test/a.git", NULL},
    {"--upload-pack=x:y", NULL},
    {"ssh://-oOption=x/a.git", NULL},
    {"git@-oOption:a.git", NULL},
    {"ssh://me:secret@git.test/a.git", NULL},
    {"me:secret@git.test:a.git", NULL},
    {"https://me:secret/x@git.test/a.git", NULL},
    {"https://me:secret%0Ahost=x@git.test/a.git", NULL},
    {"git://git.test/a\t.git", NULL},
};

static void check_url(void **state)
{
    const UrlCase *row = *state;
    AUTO_ADDRESS Address address = {0};
    Err err = {0};
    assert_int_equal(git_url_parse(row->url, &address, &err), row->shown != NULL);
    assert_lacks(err.text, "secret");
    if (row->shown)
        assert_string_equal(address.shown, row->shown);
    else
        assert_int_equal(err.kind, ERR_INPUT);
}

static int all_tests(void)
{
    const struct CMUnitTest tests[] = {
        WITH_CACHE(selectors_pin_commits),
        WITH_CACHE(listings_differ_when_a_ref_moves),
        WITH_CACHE(files_come_out_as_committed),
        WITH_CACHE(a_pinned_commit_is_fetched_after_its_branch_moved_on),
        WITH_CACHE(a_server_may_refuse_to_be_asked_by_hash),
        WITH_CACHE(a_later_fetch_does_not_walk_the_whole_tree),
        WITH_CACHE(a_server_that_refuses_filters_is_asked_for_one_once),
        WITH_CACHE(a_server_that_gives_nothing_is_asked_once),
        WITH_CACHE(a_checkout_knows_the_fleet_files_at_its_top),
        WITH_CACHE(sha256_repositories_work),
        WITH_CACHE(a_crafted_tree_harms_only_who_reads_it),
        WITH_CACHE(a_submodule_without_a_url_is_not_an_empty_folder),
        WITH_CACHE(a_later_commit_brings_only_what_it_changed),
        WITH_CACHE(submodules_may_be_left_out_and_do_not_nest_without_end),
        WITH_CACHE(a_password_reaches_its_server_and_nothing_else),
        WITH_CACHE(callers_share_listings_and_checkouts),
        WITH_CACHE(only_a_few_idle_revisions_stay),
        WITH_CACHE(a_silent_server_holds_up_nobody_else),
        WITH_CACHE(opening_clears_only_what_the_dead_left),
    };
    daemon_server = server_start("git daemon --export-all --base-path=\"$PWD\" --reuseaddr "
                                 "--listen=127.0.0.1 --port=");
    web = web_server_start();
    other_web = web_server_start();
    int failures = cmocka_run_group_tests(tests, NULL, NULL) + RUN_TABLE(urls, check_url);
    server_stop(&daemon_server);
    server_stop(&web);
    server_stop(&other_web);
    return failures;
}

int main(void)
{
    return sandbox_run(all_tests);
}
