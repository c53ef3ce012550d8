#include "base/json.h"
#include "unit.h"

#include <math.h>

typedef struct {
    const char *name, *text, *want;
} Case;

static const Case cases[] = {
    {"compact and sorted", "{\"b\": [true, false, null], \"ab\": {}, \"a\": []}",
     "{\"a\":[],\"ab\":{},\"b\":[true,false,null]}"},
    {"a tenth of a core stays a tenth", "[0.1, 2.0, -7, 1e300]", "[0.1,2.0,-7,1e+300]"},
    {"escapes", "[\"\\\"\\\\\\/\\n\\u0000\\u001f\\u00e9\"]",
     "[\"\\\"\\\\/\\n\\u0000\\u001F\u00e9\"]"},
};

static void check(void **state)
{
    const Case *row = *state;
    Err err;
    AUTO_JSON json_t *value = json_parse(row->text, strlen(row->text), &err);
    AUTO_FREE char *got = json_to_text(value);
    assert_string_equal(got, row->want);
}

static void any_real_reads_back(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        double real = ldexp((double)random_below(&seed, (uint64_t)1 << 53),
                            (int)random_below(&seed, 200) - 150);
        AUTO_JSON json_t *value = json_pack("[f]", real);
        AUTO_FREE char *text = json_to_text(value);
        Err err;
        AUTO_JSON json_t *back = json_parse(text, strlen(text), &err);
        assert_true(json_equal(value, back));
    }
}

static void an_error_does_not_quote_the_text(void **state)
{
    (void)state;
    Err err;
    assert_null(json_parse("{\n\"a\": hunter}", 14, &err));
    assert_contains(err.text, "line 2");
    assert_false(str_contains(err.text, "hunter"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_real_reads_back),
                                       cmocka_unit_test(an_error_does_not_quote_the_text)};
    return RUN_TABLE(cases, check) + cmocka_run_group_tests(tests, NULL, NULL);
}
