#include "unit.h"

#include "base/regex.h"

static const struct MatchCase {
    const char *name, *pattern, *text;
    bool found;
} matches[] = {
    {"unanchored", "\\d+ ready", "has 12 ready pods", true},
    {"flags", "(?i)READY", "ready", true},
    {"$ is the very end", "^ok$", "ok\n", false},
    {"unless there are lines", "(?m)^ok$", "a\nok\n", true},
    {"a hyphen after a class", "^[\\w-.]+$", "a-b.c", true},
    {"quoted", "\\Q\\d-\\E", "\\d-", true},
    {"named groups and Unicode", "(?P<x>\\p{Greek}).", "αβ", true},
    {"bytes that are not UTF-8", "ok.", "\xff ok\xfe", true},
};

static void check_match(void **state)
{
    const struct MatchCase *row = *state;
    bool found;
    Err err;
    assert_true(regex_search(row->pattern, row->text, strlen(row->text), &found, &err));
    assert_int_equal(found, row->found);
}

static void matching_is_bounded(void **state)
{
    (void)state;
    AUTO_FREE char *text = memset(xcalloc(MIB + 1, 1), 'a', MIB);
    const char *patterns[] = {"^(a+)+\\d", "a*\\d"};
    for (size_t i = 0; i < COUNT(patterns); i++) {
        bool found;
        Err err;
        assert_false(regex_search(patterns[i], text, MIB, &found, &err));
        assert_contains(err.text, "too much time");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(matching_is_bounded)};
    return RUN_TABLE(matches, check_match) + cmocka_run_group_tests(tests, NULL, NULL);
}
