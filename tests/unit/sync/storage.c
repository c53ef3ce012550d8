/* What users have stored must open in every later release. formats/ holds each version as it was
 * released: add to it for a new version, and never edit what is there. */
#include "base/codec.h"
#include "io/file.h"
#include "sync/store/bundle.h"
#include "sync/store/record.h"
#include "unit.h"

static char *read_sample(const char *name)
{
    AUTO_FREE char *path = path_join("tests/unit/formats", name);
    Buf text = {0};
    Err err;
    assert_true(file_read(path, MIB, &text, &err));
    return buf_take(&text);
}

static void check_inventory(const char *sample, size_t parts)
{
    AUTO_FREE char *stored = read_sample(sample);
    Record record;
    Err err;
    assert_true(record_decode(stored, strlen(stored), &record, &err));
    const Entry *entry = map_get(&record.entries, "apps/Deployment/shop/web");
    assert_non_null(entry);
    assert_string_equal(entry->uid, "u-1");
    assert_int_equal(entry->replicas, 40);
    assert_int_equal(entry->wave, -1);
    assert_int_equal(entry->phase, PHASE_WORKLOAD);
    assert_int_equal(record.run.kind, RUN_ROLLBACK);
    assert_int_equal(record.run.waves[0].state, WAVE_TIMED_OUT);
    assert_int_equal(record.run.hooks[0].point, HOOK_POST_SYNC);
    assert_int_equal(record_run(&record, record.history_count)->bundle.parts, parts);

    /* Written back, it has lost nothing. */
    record_rest(&record);
    assert_null(record.history);
    AUTO_BUF Buf again = {0};
    record_encode(&record, &again);
    strstr(stored, "\"version\":")[strlen("\"version\":")] = '0' + RECORD_VERSION;
    assert_string_equal(again.data, stored);
    record_clear(&record);
}

static void an_inventory_of_each_version_opens_whole(void **state)
{
    (void)state;
    check_inventory("inventory-1.jsonl", 2);
    check_inventory("inventory-2.jsonl", 0);
}

static void check_stored_render(const char *sample, uint32_t chart_revision)
{
    AUTO_FREE char *render_v1 = str_trim(read_sample(sample));
    AUTO_BUF Buf packed = {0};
    gzip_compress(render_v1, strlen(render_v1), &packed);
    AUTO_BUNDLE Bundle bundle = {0};
    Err err;
    assert_true(bundle_decode(&packed, &bundle, &err));
    assert_string_equal(bundle.namespace, "shop");
    assert_int_equal(bundle.render.count, 1);
    assert_true(bundle.render.objects[0].shared_crd);
    assert_int_equal(bundle.chart.revision, chart_revision);

    AUTO_BUF Buf repacked = {0};
    AUTO_BUF Buf again = {0};
    bundle_encode(&bundle, &repacked);
    assert_true(gzip_expand(repacked.data, repacked.len, MIB, &again, &err));
    assert_string_equal(again.data, render_v1);
}

static void a_stored_render_of_version_1_opens_whole(void **state)
{
    (void)state;
    check_stored_render("render-1.jsonl", 0);
    check_stored_render("render-1-chart.jsonl", 3);
}

typedef struct {
    const char *name, *text, *error;
} Refusal;

static const Refusal refusals[] = {
    {"a later version", "{\"version\":99,\"objects\":0,\"sync\":{}}\n", "format version 99"},
    {"a lost line",
     "{\"version\":1,\"objects\":2,\"sync\":{}}\n{\"kind\":\"Pod\",\"name\":\"a\"}\n", "damaged"},
    {"an object without a name", "{\"version\":1,\"objects\":1,\"sync\":{}}\n{\"kind\":\"Pod\"}\n",
     "damaged"},
    {"an unknown state", "{\"version\":1,\"objects\":0,\"sync\":{\"state\":\"Odd\"}}\n", "damaged"},
    {"a uid that is no text",
     "{\"version\":1,\"objects\":1,\"sync\":{}}\n{\"kind\":\"Pod\",\"name\":\"a\",\"uid\":1}\n",
     "damaged"},
    {"nothing at all", "", "invalid JSON"},
};

static void check_refusal(void **state)
{
    const Refusal *row = *state;
    Record record;
    Err err;
    assert_false(record_decode(row->text, strlen(row->text), &record, &err));
    assert_contains(err.text, row->error);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_inventory_of_each_version_opens_whole),
                                       cmocka_unit_test(a_stored_render_of_version_1_opens_whole)};
    return cmocka_run_group_tests(tests, NULL, NULL) + RUN_TABLE(refusals, check_refusal);
}
