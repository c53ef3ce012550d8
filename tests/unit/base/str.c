#include "base/json.h"
#include "unit.h"

typedef struct {
    const char *name, *text, *want;
} Printable;

static const Printable printables[] = {
    {"text stays", "a\tb\n\u00e9\u20ac\U0001F600", "a\tb\n\u00e9\u20ac\U0001F600"},
    {"terminal escapes", "\x1b[2J\x7f", "?[2J?"},
    {"a carriage return", "a\rb", "a b"},
    {"a C1 control", "\xc2\x9b", "??"},
    {"a change of direction",
     "a\342\200"
     "\256b",
     "a???b"},
    {"an overlong form", "\xe0\x80\xaf", "???"},
    {"a surrogate", "\xed\xa0\x80", "???"},
    {"beyond Unicode", "\xf4\x90\x80\x80", "????"},
    {"a character cut short", "a\xe2\x82", "a??"},
};

static void check_printable(void **state)
{
    const Printable *row = *state;
    AUTO_FREE char *text = xstrdup(row->text);
    str_make_printable(text);
    assert_string_equal(text, row->want);
}

typedef struct {
    const char *text;
    bool valid;
    int64_t want;
} Integer;

static const Integer integers[] = {
    {"+7", true, 7},  {"010", true, 10}, {"-9223372036854775808", true, INT64_MIN},
    {"", false, 0},   {"-", false, 0},   {"9223372036854775808", false, 0},
    {" 1", false, 0}, {"1 ", false, 0},  {"0x1", false, 0},
};

static void check_integer(void **state)
{
    const Integer *row = *state;
    int64_t got = 0;
    assert_int_equal(str_to_int(row->text, &got), row->valid);
    assert_int_equal(got, row->want);
}

static void any_bytes_become_valid_json_text(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 50000; i++) {
        char text[8] = "";
        for (size_t at = 0; at + 1 < sizeof text; at++)
            text[at] = (char)(1 + random_below(&seed, 255));
        str_make_printable(text);
        AUTO_JSON json_t *string = json_string(text);
        assert_int_equal(json_string_length(string), sizeof text - 1);
        str_make_printable(text);
        assert_string_equal(text, json_string_value(string));
    }
}

static void a_list_is_always_an_argv(void **state)
{
    (void)state;
    AUTO_STRLIST StrList list = {0};
    uint64_t seed = 2;
    for (size_t count = 1; count <= 300; count++) {
        strlist_addf(&list, "%d", (int)random_below(&seed, 1000));
        assert_int_equal(list.count, count);
        assert_null(list.items[count]);
        assert_true(strlist_has(&list, list.items[count - 1]));
    }
    assert_false(strlist_has(&list, "x"));
    strlist_sort(&list);
    for (size_t i = 1; i < list.count; i++)
        assert_true(strcmp(list.items[i - 1], list.items[i]) <= 0);
}

static void a_long_message_is_cut_and_says_so(void **state)
{
    (void)state;
    Err err;
    err_input(&err, "%02000d", 0);
    err_wrap(&err, "outer %s", "layer");
    assert_int_equal(err.kind, ERR_INPUT);
    assert_int_equal(strlen(err.text), MESSAGE_SIZE - 1);
    assert_true(str_starts(err.text, "outer layer: 000") && str_ends(err.text, "0..."));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_bytes_become_valid_json_text),
                                       cmocka_unit_test(a_list_is_always_an_argv),
                                       cmocka_unit_test(a_long_message_is_cut_and_says_so)};
    return RUN_TABLE(printables, check_printable) + RUN_TABLE(integers, check_integer) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
