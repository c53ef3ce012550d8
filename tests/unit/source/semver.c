#include "sandbox.h"

#include "base/json.h"
#include "base/semver.h"

static bool allows(const char *range_text, const char *version_text)
{
    AUTO_RANGE VersionRange range = {0};
    Version version;
    Err err;
    assert_ok(version_range_parse(range_text, &range, &err), err);
    assert_true(version_parse(version_text, &version));
    return version_range_allows(&range, &version);
}

typedef struct {
    const char *range, *inside, *outside;
} Case;

static Case ranges[] = {
    {"1.2.3", "v1.2.3+build", "1.2.4"},
    {"1.2.3+gcp", "v1.2.3+gcp", "1.2.3+aws"},
    {"=1.2.3+gcp", "1.2.3+gcp", "1.2.3"},
    {"1.2.3+gcp.1", "1.2.3+gcp.1", "1.2.3+gcp.10"},
    {">=1.2.3+gcp", "1.2.3+aws", "1.2.2+gcp"},
    {"1.2", "1.2.9", "1.3.0"},
    {"1.x", "1.10", "2"},
    {"*", "7.0.0", "7.0.0-rc.1"},
    {"!=1.2", "1.3.0", "1.2.5"},
    {">1.2", "1.3.0", "1.2.9"},
    {"<=1.2", "1.2.9", "1.3.0"},
    {">= 1.2, < 2", "1.9.9", "2.0.0"},
    {"~1.2.3", "1.2.9", "1.3.0"},
    {"~>1", "1.9.0", "2.0.0"},
    {"^1.2.3", "1.9.0", "1.2.2"},
    {"^0.2.3", "0.2.9", "0.3.0"},
    {"^0.0.3", "0.0.3", "0.0.4"},
    {"^0", "0.9.0", "1.0.0"},
    {"^*", "3.0.0", "3.0.0-0"},
    {"1.2 - 1.4", "1.4.9", "1.1.9"},
    {"1 || 3", "3.1.0", "2.0.0"},
    {">=1.0.0-0 <2", "1.5.0-rc.1", "2.0.0"},
    {">=2.0.0-0 || 1", "2.1.0-a", "1.1.0-a"},
};

static void check_range(void **state)
{
    const Case *row = *state;
    assert_true(allows(row->range, row->inside));
    assert_false(allows(row->range, row->outside));
}

static void malformed_text_is_refused(void **state)
{
    (void)state;
    static const char *const bad[] = {
        "",  "v",    "latest", "1.",  "1.2.3.4", "1.2.3-", "1-01", "1+",
        ">", "1 ||", "1,",     "1 -", "1.2.3>1", "1-a..b", "-1",   "18446744073709551616"};
    for (size_t i = 0; i < COUNT(bad); i++) {
        Version version;
        VersionRange range;
        Err err;
        if (version_parse(bad[i], &version) || version_range_parse(bad[i], &range, &err))
            fail_msg("\"%s\" was taken", bad[i]);
    }
}

static void versions_have_one_order(void **state)
{
    (void)state;
    static const char *const rising[] = {
        "0.9.9",     "1.0.0-2",  "1.0.0-10",    "1.0.0-1a",  "1.0.0-RC",
        "1.0.0-rc",  "1-rc.2+b", "1.0.0-rc.10", "1-rc.10.0", "1-rc.a",
        "1.0.0-rc1", "1.0.0",    "v1.2",        "1.10.0",    "18446744073709551615"};
    for (size_t i = 0; i < COUNT(rising); i++) {
        for (size_t j = 0; j < COUNT(rising); j++) {
            Version a, b;
            assert_true(version_parse(rising[i], &a) && version_parse(rising[j], &b));
            int order = version_compare(&a, &b);
            if ((order < 0) != (i < j) || (order > 0) != (i > j))
                fail_msg("%s against %s gives %d", rising[i], rising[j], order);
        }
    }
}

#define PICK(seed, choices) (choices)[random_below(seed, COUNT(choices))]

static void add_version(uint64_t *seed, uint64_t parts, Buf *out)
{
    static const char *const endings[] = {"", "", "", "", "-0", "-rc.1", "-rc.2"};
    for (uint64_t i = 0; i < parts; i++)
        buf_addf(out, "%s%d", i ? "." : "", (int)random_below(seed, 3));
    buf_adds(out, parts == 3 ? PICK(seed, endings) : random_below(seed, 2) ? ".x" : "");
}

static void add_range(uint64_t *seed, Buf *out)
{
    static const char *const operators[] = {"", "=", "!=", ">", ">= ", "<", "<=", "~", "^"};
    static const char *const joints[] = {" ", ", ", " || "};
    /* helm stumbles over "A - B" after another constraint, so that comes first. */
    bool span = random_below(seed, 6) == 0;
    if (span)
        add_version(seed, 1 + random_below(seed, 3), out);
    for (uint64_t terms = 1 + random_below(seed, 3); terms > 0; terms--, span = false) {
        buf_adds(out, span ? " - " : PICK(seed, operators));
        add_version(seed, 1 + random_below(seed, 3), out);
        buf_adds(out, terms > 1 ? PICK(seed, joints) : "");
    }
}

static void random_ranges_mean_what_they_mean_to_helm(void **state)
{
    (void)state;
    uint64_t seed = 1;
    AUTO_JSON json_t *pairs = json_array();
    for (int i = 0; i < 20000; i++) {
        AUTO_BUF Buf range = {0};
        AUTO_BUF Buf version = {0};
        add_range(&seed, &range);
        add_version(&seed, 3, &version);
        /* Only in a version: a range that names a build means more here than to helm. */
        buf_adds(&version, random_below(&seed, 8) ? "" : "+b");
        json_array_append_new(pairs, json_pack("[s,s]", buf_text(&range), buf_text(&version)));
    }
    AUTO_FREE char *text = json_to_text(pairs);
    put("pairs.json", text);
    put("Chart.yaml", "{apiVersion: v2, name: oracle, version: 1.0.0}");
    put("templates/t.yaml",
        "verdicts: {{ range .Files.Get \"pairs.json\" | fromJsonArray }}"
        "{{ semverCompare (first .) (last .) | ternary \"t\" \"f\" }}{{ end }}");
    const char *verdicts = shell("helm template . > out; sed -n 's/verdicts: //p' out");
    assert_int_equal(strlen(verdicts), json_array_size(pairs));
    size_t differences = 0;
    for (size_t i = 0; verdicts[i]; i++) {
        const char *range = json_string_value(json_array_get(json_array_get(pairs, i), 0));
        const char *version = json_string_value(json_array_get(json_array_get(pairs, i), 1));
        if (allows(range, version) != (verdicts[i] == 't') && differences++ < 30)
            print_error("%s in \"%s\": helm says %c\n", version, range, verdicts[i]);
    }
    assert_int_equal(differences, 0);
}

static int all_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(malformed_text_is_refused),
        cmocka_unit_test(versions_have_one_order),
        SANDBOXED(random_ranges_mean_what_they_mean_to_helm),
    };
    return RUN_TABLE(ranges, check_range) + cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
    return sandbox_run(all_tests);
}
