#include "sandbox.h"

#include "source/graph/folder.h"
#include "source/graph/signature.h"

static const char releases[] = "{\"releases\": [{\"version\": \"1.0.0\"}]}";
static const GraphOrigin plain = {.path = "data"};

static void put_stream(const char *name, int serial)
{
    AUTO_FREE char *index = xasprintf("data/%s/releases.json", name);
    AUTO_FREE char *path = xasprintf("data/%s/policy.yaml", name);
    AUTO_FREE char *policy = xasprintf("format: 1\nserial: %d\n", serial);
    put(index, releases);
    put(path, policy);
}

static void assert_refused(GraphFolder *folder, const GraphOrigin *origin, const char *words)
{
    Err err;
    assert_false(graph_folder_load(folder, origin, &err));
    assert_contains(err.text, words);
}

static int64_t serial_of(const GraphFolder *folder, const char *name)
{
    return graph_folder_find(folder, name)->policy.serial;
}

static void a_bad_stream_keeps_its_last_good_form_and_holds_up_no_other(void **state)
{
    (void)state;
    Err err;
    AUTO_GRAPH_FOLDER GraphFolder folder = {0};
    put_stream("a", 1);
    put_stream("b", 1);
    put("data/.git/releases.json", "not a stream");
    put("data/docs/README.md", "nor this");
    assert_ok(graph_folder_load(&folder, &plain, &err) && graph_folder_load(&folder, &plain, &err),
              err);
    assert_int_equal(folder.count, 2);
    assert_int_equal(folder.generation, 1);
    put("data/a/policy.yaml", "format: 1\nserial: two\n");
    put_stream("b", 2);
    assert_refused(&folder, &plain, "data/a/policy.yaml:2: serial");
    assert_refused(&folder, &plain, "data/a/policy.yaml:2: serial");
    assert_int_equal(serial_of(&folder, "a"), 1);
    assert_int_equal(serial_of(&folder, "b"), 2);
    shell("rm data/a/*");
    assert_refused(&folder, &plain, "data/a/releases.json: missing");
    shell("rm -r data/*");
    assert_refused(&folder, &plain, "no stream");
    assert_int_equal(folder.count, 2);
}

static void no_way_leads_back_to_a_lower_serial(void **state)
{
    (void)state;
    Err err;
    AUTO_GRAPH_FOLDER GraphFolder folder = {0};
    put_stream("a", 5);
    put_stream("b", 1);
    assert_ok(graph_folder_load(&folder, &plain, &err), err);
    put_stream("a", 4);
    assert_refused(&folder, &plain, "data/a/policy.yaml:2: serial: 4 is lower than 5");
    shell("rm data/a/policy.yaml");
    assert_refused(&folder, &plain, "0 is lower than 5");
    shell("rm -r data/a");
    assert_ok(graph_folder_load(&folder, &plain, &err), err);
    assert_null(graph_folder_find(&folder, "a"));
    put_stream("a", 3);
    assert_refused(&folder, &plain, "3 is lower than 5");
    put_stream("a", 5);
    assert_ok(graph_folder_load(&folder, &plain, &err), err);
}

static void a_misnamed_policy_is_not_passed_over(void **state)
{
    (void)state;
    AUTO_GRAPH_FOLDER GraphFolder folder = {0};
    put_stream("a", 1);
    shell("mv data/a/policy.yaml data/a/policy.yml");
    assert_refused(&folder, &plain, "data/a/policy.yml: a stream's files are named");
    shell("mv data/a/policy.yml data/a/policy.YAML");
    assert_refused(&folder, &plain, "data/a/policy.YAML");
    shell("rm data/a/policy.YAML; ln -s gone data/a/policy.yaml");
    assert_refused(&folder, &plain, "a broken link");
}

static void a_link_cannot_leave_a_checkout(void **state)
{
    (void)state;
    put_stream("a", 1);
    shell("mv data/a/policy.yaml .; ln -s ../../policy.yaml data/a/");
    Err err;
    LoadedStream loaded = {0};
    assert_false(
        graph_stream_load(&loaded, &(GraphOrigin){.root = "data", .path = "a"}, NULL, &err));
    assert_contains(err.text, "leaves the source");
    assert_ok(graph_stream_load(&loaded, &(GraphOrigin){.path = "data/a/"}, NULL, &err), err);
    assert_string_equal(loaded.stream->name, "a");
    stream_release(&loaded.stream);
}

static void only_signed_bytes_load(void **state)
{
    (void)state;
    const GraphOrigin origin = {.path = "data", .allowed_signers = "signers"};
    shell(
        "ssh-keygen -q -t ed25519 -N '' -f key; echo \"me@example.com $(cat key.pub)\" > signers");
    put_stream("a", 1);
    AUTO_GRAPH_FOLDER GraphFolder folder = {0};
    assert_refused(&folder, &origin, "data/a: ");
    Err err;
    AUTO_STREAM_FILES StreamFiles files = {0};
    AUTO_BUF Buf signature = {0};
    assert_ok(graph_stream_read(&(GraphOrigin){.path = "data/a"}, &files, &err), err);
    SignedFiles signed_files = {"a", &files.bytes[STREAM_RELEASES], NULL,
                                &files.bytes[STREAM_POLICY]};
    assert_ok(graph_signature_make(&signed_files, "key", &signature, &err), err);
    put("data/a/" GRAPH_SIGNATURE_FILE, buf_text(&signature));
    assert_ok(graph_folder_load(&folder, &origin, &err), err);
    shell("cp -r data/a data/b");
    assert_refused(&folder, &origin, "data/b: ");
    shell("rm -r data/b");
    put_stream("a", 2);
    assert_refused(&folder, &origin, "data/a: ");
    assert_int_equal(serial_of(&folder, "a"), 1);
    put_stream("a", 1);
    put("signers", "");
    assert_refused(&folder, &origin, "data/a: ");
}

static int all_tests(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_bad_stream_keeps_its_last_good_form_and_holds_up_no_other),
        SANDBOXED(no_way_leads_back_to_a_lower_serial),
        SANDBOXED(a_misnamed_policy_is_not_passed_over),
        SANDBOXED(a_link_cannot_leave_a_checkout),
        SANDBOXED(only_signed_bytes_load),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
    return sandbox_run(all_tests);
}
