/* What users have stored must open in every later release. The texts here are version 1 as it was
 * released: add to them for a new version, and never edit them. */
#include "base/codec.h"
#include "sync/bundle.h"
#include "sync/record.h"
#include "unit.h"

#define DIGEST(digit) digit digit digit digit "0000000000000000000000000000"

static const char inventory_v1[] =
    "{\"disowned\":true,\"history\":[{\"appliedAt\":2000,\"assessed\":true,\"healthyAt\":3000,"
    "\"hooks\":[],"
    "\"id\":\"" DIGEST("1") "\",\"kind\":\"Sync\",\"number\":1,\"render\":\"" DIGEST(
        "2") "\","
             "\"renderInputs\":\"" DIGEST(
                 "3") "\",\"renderParts\":2,\"renderStored\":true,\"revision\":\"main@1a2b3c4\","
                      "\"startedAt\":1000,\"state\":\"Applied\",\"waves\":[]}],\"installed\":true,"
                      "\"objects\":1,"
                      "\"rejected\":\"" DIGEST(
                          "4") "\",\"rejection\":\"it "
                               "crashed\",\"sync\":{\"failedAt\":7000,\"hasDeleteHooks\":true,"
                               "\"hooks\":[{\"cleaned\":true,\"hash\":\"" DIGEST(
                                   "5") "\",\"message\":\"too slow\",\"object\":\"Job "
                                        "shop/migrate\","
                                        "\"point\":\"postSync\",\"startedAt\":6000,\"state\":"
                                        "\"Failed\",\"timedOut\":true,\"token\":\"0123abcd\"}],"
                                        "\"id\":\"" DIGEST(
                                            "6") "\",\"kind\":\"Rollback\",\"massPruneAllowed\":"
                                                 "true,\"message\":\"a hook failed\",\"number\":3,"
                                                 "\"reason\":\"HookFailed\",\"repairsOnly\":true,"
                                                 "\"retries\":2,"
                                                 "\"state\":\"Failed\",\"triedAt\":4000,"
                                                 "\"undoAfter\":1,\"waveCount\":2,"
                                                 "\"waves\":[{\"completedAt\":5000,\"message\":"
                                                 "\"late\",\"number\":-1,\"startedAt\":4000,"
                                                 "\"state\":\"TimedOut\"}]},"
                                                 "\"version\":1}\n"
                                                 "{\"adopted\":true,\"expires\":true,\"failed\":"
                                                 "true,\"fields\":\"" DIGEST(
                                                     "7") "\",\"group\":\"apps\","
                                                          "\"hash\":\"" DIGEST(
                                                              "8") "\",\"hook\":true,\"kind\":"
                                                                   "\"Deployment\",\"name\":"
                                                                   "\"web\",\"namespace\":\"shop\","
                                                                   "\"orphaned\":true,\"phase\":"
                                                                   "\"workload\",\"replicas\":40,"
                                                                   "\"since\":1,\"uid\":\"u-1\","
                                                                   "\"wave\":-1}\n";

static const char render_v1[] =
    "{\"lifecycle\":{\"preSync\":[]},\"masked\":[\"aHVudGVyMg==\"],\"mutations\":[{\"type\":"
    "\"syncWave\"}],\"namespace\":"
    "\"shop\",\"version\":1}\n"
    "{\"place\":\"crds/a.yaml:3\",\"sharedCRD\":true}\n"
    "{\"apiVersion\":\"v1\",\"kind\":\"ConfigMap\",\"metadata\":{\"name\":\"a\"}}";

static void an_inventory_of_version_1_opens_whole(void **state)
{
    (void)state;
    Record record;
    Err err;
    assert_true(record_decode(inventory_v1, strlen(inventory_v1), &record, &err));
    const Entry *entry = map_get(&record.entries, "apps/Deployment/shop/web");
    assert_non_null(entry);
    assert_string_equal(entry->uid, "u-1");
    assert_int_equal(entry->replicas, 40);
    assert_int_equal(entry->wave, -1);
    assert_int_equal(entry->phase, PHASE_WORKLOAD);
    assert_int_equal(record.run.kind, RUN_ROLLBACK);
    assert_int_equal(record.run.waves[0].state, WAVE_TIMED_OUT);
    assert_int_equal(record.run.hooks[0].point, HOOK_POST_SYNC);
    assert_int_equal(record.history[0].bundle.parts, 2);

    /* Written back, it has lost nothing. */
    AUTO_BUF Buf again = {0};
    record_encode(&record, &again);
    assert_string_equal(again.data, inventory_v1);
    record_clear(&record);
}

static void a_stored_render_of_version_1_opens_whole(void **state)
{
    (void)state;
    AUTO_BUF Buf packed = {0};
    gzip_compress(render_v1, strlen(render_v1), &packed);
    AUTO_BUNDLE Bundle bundle = {0};
    Err err;
    assert_true(bundle_decode(&packed, &bundle, &err));
    assert_string_equal(bundle.namespace, "shop");
    assert_int_equal(bundle.render.count, 1);
    assert_true(bundle.render.objects[0].shared_crd);

    AUTO_BUF Buf repacked = {0};
    AUTO_BUF Buf again = {0};
    bundle_encode(&bundle, &repacked);
    assert_true(gzip_expand(repacked.data, repacked.len, MIB, &again, &err));
    assert_string_equal(again.data, render_v1);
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
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_inventory_of_version_1_opens_whole),
                                       cmocka_unit_test(a_stored_render_of_version_1_opens_whole)};
    return cmocka_run_group_tests(tests, NULL, NULL) + RUN_TABLE(refusals, check_refusal);
}
