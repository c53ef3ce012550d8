/* Helm repositories: the index and the archives. */
#include "source/charts.h"

#include "source/files/unpack.h"

#include <archive.h>
#include <archive_entry.h>

static Server other_web;

static const char *last_request(void)
{
    return shell("tail -1 ../requests.log");
}

static void assert_pins(const Listing *listing, const char *selector, const char *label)
{
    AUTO_REVISION Revision revision = {0};
    Err err;
    assert_ok(resolve(listing, selector, &revision, &err), err);
    assert_string_equal(revision.label, label);
}

static void a_chart_is_pinned_fetched_and_unpacked(void **state)
{
    (void)state;
    publish("1.9.0", "");
    publish("1.10.0", "");
    publish("2.0.0-rc.1", "");
    Remote remote = repository_at("http://", "");
    AUTO_LISTING Listing *listing = must_list(&remote, NULL);
    assert_pins(listing, "name: web", "web-1.10.0");
    assert_pins(listing, "{name: web, version: '<1.10'}", "web-1.9.0");
    assert_pins(listing, "{name: web, version: 2.0.0-rc.1}", "web-2.0.0-rc.1");
    assert_unresolved(listing, "name: db", "no chart \"db\"");
    assert_unresolved(listing, "{name: web, version: ^3}", "no version that matches \"^3\"");
    AUTO_REVISION Revision revision = must_pin(&remote, "name: web");
    assert_file(&remote, &revision, "templates/größe.txt", "1.10.0");
}

static void an_unchanged_index_is_not_sent_again(void **state)
{
    (void)state;
    publish("1.0.0", "");
    Remote remote = repository_at("http://", "");
    AUTO_LISTING Listing *first = must_list(&remote, NULL);
    AUTO_LISTING Listing *again = must_list(&remote, first);
    assert_contains(last_request(), "304 ");
    assert_true(listing_equal(first, again));
    shell("helm repo index repo --json");
    AUTO_LISTING Listing *rewritten = must_list(&remote, again);
    assert_contains(last_request(), "200 ");
    assert_true(listing_equal(first, rewritten));
    publish("1.0.1", "");
    AUTO_LISTING Listing *newer = must_list(&remote, rewritten);
    assert_false(listing_equal(first, newer));
}

static void an_archive_must_match_its_digest(void **state)
{
    (void)state;
    publish("1.0.0", "");
    Remote remote = repository_at("http://", "");
    AUTO_REVISION Revision revision = must_pin(&remote, "name: web");
    shell("mv repo/web-1.0.0.tgz good");
    assert_no_checkout(&remote, &revision, "web-1.0.0.tgz: the server answered 404");
    put("repo/web-1.0.0.tgz", "other");
    assert_no_checkout(&remote, &revision, "but the index says");
    shell("mv good repo/web-1.0.0.tgz");
    assert_file(&remote, &revision, "templates/größe.txt", "1.0.0");
}

static void assert_archive_request(const Remote *remote, const char *start)
{
    AUTO_REVISION Revision revision = must_pin(remote, "name: web");
    assert_lacks(revision.url, "cret");
    checkout_release(must_check_out(remote, &revision));
    assert_contains(last_request(), start);
}

static void the_password_goes_to_the_repository_alone(void **state)
{
    (void)state;
    AUTO_FREE char *elsewhere =
        xasprintf("--url %s", served_url("http://", &other_web, "", "repo"));
    AUTO_FREE char *detour = xasprintf("/private/moved/%d", other_web.port);
    publish("1.0.0", "");
    Remote remote = repository_at("http://reader:wrong-secret@", "/private");
    assert_no_listing(&remote, "index.yaml: the server answered 401", ERR_FAILED);
    remote = repository_at("http://reader:s3%20cret@", "/private");
    assert_archive_request(&remote, "200 login");
    publish("1.0.1", elsewhere);
    assert_archive_request(&remote, "200 anonymous");
    publish("1.0.2", "");
    remote = repository_at("http://reader:s3%20cret@", detour);
    assert_archive_request(&remote, "200 anonymous");
}

static void a_short_pause_is_waited_out(void **state)
{
    (void)state;
    put("repo/index.yaml", "entries: {web: [{version: 1.0.0, urls: [a.tgz]}]}");
    put("repo/index.yaml.busy", "429\n503 1\n");
    Remote remote = repository_at("http://", "");
    Millis start = clock_steady();
    AUTO_LISTING Listing *listing = must_list(&remote, NULL);
    assert_true(clock_steady() - start >= SECOND);
    assert_pins(listing, "name: web", "web-1.0.0");
    put("repo/index.yaml.busy", "503\n");
    assert_no_listing(&remote, "answered 503", ERR_FAILED);
}

static void a_long_pause_holds_back_that_login_alone(void **state)
{
    (void)state;
    put("repo/index.yaml", "entries: {}");
    put("repo/index.yaml.busy", "429 600\n");
    Remote remote = repository_at("http://", "");
    for (int i = 0; i < 2; i++)
        assert_no_listing(&remote, "answered 429, and wants no request before 2", ERR_FAILED);
    assert_contains(last_request(), "429 ");
    remote.token = "another";
    listing_unref(must_list(&remote, NULL));
}

static void odd_entries_hide_nothing(void **state)
{
    (void)state;
    put("repo/index.yaml", "entries:\n"
                           "  none:\n"
                           "  text: here\n"
                           "  mixed: [~, [a], {version: [1]}, {version: nightly, urls: [n.tgz]}]\n"
                           "  twice: [{version: 1.0.0, urls: [a], a: 1, a: 2, [k]: {version: 9}}]\n"
                           "  lost: [{version: 1.0.0, urls: []}]\n"
                           "  local: [{version: 1.0.0, urls: ['file:///a.tgz']}]\n"
                           "  web:\n"
                           "  - {version: 1.10, urls: [../up/web.tgz], digest: null,\n"
                           "     dependencies: [{name: db, version: 7.0.0}]}\n"
                           "  - {version: 1.9, urls: [old.tgz]}\n");
    AUTO_FREE char *url = xasprintf("%s/?key=1", repository_at("http://", "").url);
    Remote remote = {.kind = &helm_source, .url = url};
    AUTO_LISTING Listing *listing = must_list(&remote, NULL);
    assert_pins(listing, "name: twice", "twice-1.0.0");
    assert_pins(listing, "{name: mixed, version: nightly}", "mixed-nightly");
    assert_unresolved(listing, "name: mixed", "no stable version");
    assert_unresolved(listing, "name: lost", "no valid URL");
    AUTO_REVISION Revision local = must_pin(&remote, "name: local");
    assert_no_checkout(&remote, &local, "must be http");
    AUTO_REVISION Revision revision = must_pin(&remote, "name: web");
    assert_string_equal(revision.id, "1.10");
    assert_string_equal(revision.url, served_url("http://", &web, "", "up/web.tgz?key=1"));
    assert_null(revision.sha256);
}

static void what_is_no_index_is_an_error(void **state)
{
    (void)state;
    Remote remote = repository_at("http://", "");
    assert_no_listing(&remote, "answered 404", ERR_FAILED);
    put("repo/index.yaml", "<html>Please log in</html>");
    assert_no_listing(&remote, "not the index", ERR_FAILED);
    put("repo/index.yaml", "");
    assert_no_listing(&remote, "not the index", ERR_FAILED);
    put("repo/index.yaml", "entries:\n  web: [{version: 1.0.0");
    assert_no_listing(&remote, "index.yaml: line ", ERR_FAILED);
    assert_no_listing(&(Remote){.kind = &helm_source, .url = "git:///charts"}, "must be http",
                      ERR_INPUT);
}

static void a_large_index_is_read_to_its_end(void **state)
{
    (void)state;
    AUTO_BUF Buf index = {0};
    buf_adds(&index, "entries:\n  web:\n");
    for (int i = 0; i < 20000; i++)
        buf_addf(&index, "  - description: %0300d\n    version: 1.%d.0\n    urls: [a.tgz]\n", i, i);
    put("repo/index.yaml", buf_text(&index));
    Remote remote = repository_at("http://", "");
    AUTO_LISTING Listing *listing = must_list(&remote, NULL);
    assert_pins(listing, "name: web", "web-1.19999.0");
}

static void tags_are_paged_without_links(void **state)
{
    (void)state;
    AUTO_BUF Buf page = {0};
    buf_adds(&page, "{\"tags\": [\"1234567\"");
    for (int i = 1; i < 1000; i++)
        buf_addf(&page, ", \"1.0.%d\"", i);
    buf_adds(&page, "]}");
    put("../v2/web/tags/list", buf_text(&page));
    put("../v2/web/manifests/1.0.999", "{}");
    put("../v2/web/manifests/1.1.0", "{}");
    AUTO_FREE char *url = xasprintf("oci://127.0.0.1:%d", web.port);
    AUTO_JSON json_t *wanted = json_pack("[{ss}]", "name", "web");
    Remote remote = {.kind = &helm_source, .url = url, .plain_http = true, .wanted = wanted};
    AUTO_REVISION Revision unpaged = must_pin(&remote, "name: web");
    assert_contains(unpaged.label, "web:1.0.999@");
    put("../v2/web/tags/list?n=1000&last=1.0.999", "{\"tags\": [\"1.1.0\"]}");
    AUTO_REVISION Revision paged = must_pin(&remote, "name: web");
    assert_contains(paged.label, "web:1.1.0@");
    put("../v2/web/tags/list?n=1000&last=1.0.999.busy", "400\n");
    AUTO_REVISION Revision refused = must_pin(&remote, "name: web");
    assert_contains(refused.label, "web:1.0.999@");

    put("../v2/web/tags/list", "{\"tags\": [\"1.2\", \"1.10\"]}");
    put("../v2/web/manifests/1.10", "{}");
    AUTO_REVISION Revision only_short = must_pin(&remote, "name: web");
    assert_contains(only_short.label, "web:1.10@");
}

typedef struct {
    const char *name, *path;
    mode_t type; /* 0 for a hard link */
    size_t size, copies;
    const char *want;
} BadArchive;

static BadArchive bad_archives[] = {
    {"a path upwards", "web/../../escaped", AE_IFREG, 1, 1, "leaves it"},
    {"a top folder upwards", "../escaped", AE_IFREG, 1, 1, "leaves it"},
    {"backslashes", "web\\..\\..\\escaped", AE_IFREG, 1, 1, "leaves it"},
    {"an absolute path", "/web/escaped", AE_IFREG, 1, 1, "leaves it"},
    {"a symbolic link", "web/link", AE_IFLNK, 0, 1, "a link"},
    {"a hard link", "web/link", 0, 0, 1, "a link"},
    {"a FIFO", "web/fifo", AE_IFIFO, 0, 1, "special file"},
    {"too many bytes", "padding", AE_IFREG, 51 * MIB, 2, "over the limit"},
    {"too many files", "web/dir", AE_IFDIR, 0, UNPACK_MAX_FILES + 1, "over the limit"},
    {"no chart", "web/values.yaml", AE_IFREG, 1, 1, "no Chart.yaml"},
};

static void write_archive(const BadArchive *row)
{
    struct archive *writer = archive_write_new();
    archive_write_add_filter_gzip(writer);
    archive_write_set_format_pax_restricted(writer);
    assert_int_equal(archive_write_open_filename(writer, "chart.tgz"), ARCHIVE_OK);
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, row->path);
    archive_entry_set_filetype(entry, row->type ? row->type : AE_IFREG);
    archive_entry_set_size(entry, (la_int64_t)row->size);
    if (row->type == AE_IFLNK)
        archive_entry_set_symlink(entry, "..");
    if (!row->type)
        archive_entry_set_hardlink(entry, "../chart.tgz");
    for (size_t i = 0; i < row->copies; i++)
        assert_int_equal(archive_write_header(writer, entry), ARCHIVE_OK);
    archive_entry_free(entry);
    archive_write_free(writer);
}

static void assert_not_unpacked(const char *want)
{
    AUTO_BUF Buf archive = {0};
    Err err;
    assert_ok(file_read("chart.tgz", MIB, &archive, &err) && dir_make("in/here", &err), err);
    assert_false(unpack_chart(buf_text(&archive), archive.len, "in/here", &(Unpacked){0}, &err));
    assert_contains(err.text, want);
    assert_int_equal(err.kind, ERR_INPUT);
    assert_string_equal(shell("find . -name escaped"), "");
}

static void check_bad_archive(void **state)
{
    const BadArchive *row = *state;
    assert_int_equal(sandbox_setup(NULL), 0);
    write_archive(row);
    assert_not_unpacked(row->want);
}

static void a_damaged_archive_is_refused(void **state)
{
    (void)state;
    put("web/Chart.yaml", CHART("1.0.0"));
    shell("seq 100000 > web/numbers; tar czf chart.tgz web/Chart.yaml web/numbers; "
          "truncate -s 100000 chart.tgz");
    assert_not_unpacked("not a tar archive");
    put("chart.tgz", "<html>");
    assert_not_unpacked("not a tar archive");
}

static int all_tests(void)
{
    const struct CMUnitTest tests[] = {
        WITH_CACHE(a_chart_is_pinned_fetched_and_unpacked),
        WITH_CACHE(an_unchanged_index_is_not_sent_again),
        WITH_CACHE(an_archive_must_match_its_digest),
        WITH_CACHE(the_password_goes_to_the_repository_alone),
        WITH_CACHE(a_short_pause_is_waited_out),
        WITH_CACHE(a_long_pause_holds_back_that_login_alone),
        WITH_CACHE(odd_entries_hide_nothing),
        WITH_CACHE(what_is_no_index_is_an_error),
        WITH_CACHE(a_large_index_is_read_to_its_end),
        WITH_CACHE(tags_are_paged_without_links),
        SANDBOXED(a_damaged_archive_is_refused),
    };
    web = web_server_start();
    other_web = web_server_start();
    int failures =
        cmocka_run_group_tests(tests, NULL, NULL) + RUN_TABLE(bad_archives, check_bad_archive);
    server_stop(&web);
    server_stop(&other_web);
    return failures;
}

int main(void)
{
    return sandbox_run(all_tests);
}
