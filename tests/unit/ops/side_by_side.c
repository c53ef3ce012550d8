#include "unit.h"

#include "ops/diff/side_by_side.h"

static json_t *random_list(uint64_t *seed)
{
    json_t *list = json_array();
    for (uint64_t left = 1 + random_below(seed, 40); left > 0; left--)
        json_array_append_new(list, json_integer((json_int_t)random_below(seed, 30)));
    return list;
}

/* Gives the next line's index. */
static size_t check_side(const json_t *row, size_t column, const json_t *list, size_t at)
{
    if (json_is_null(json_array_get(row, column)))
        return at;
    AUTO_FREE char *line = xasprintf("- %d", (int)json_integer_value(json_array_get(list, at)));
    assert_int_equal(json_integer_value(json_array_get(row, column)), at + 1);
    assert_string_equal(json_string_value(json_array_get(row, column + 1)), line);
    return at + 1;
}

static void every_line_is_shown_in_order_or_is_equal(void **state UNUSED)
{
    size_t skipped = 0;
    for (uint64_t seed = 0, round = 0; round < 500; round++) {
        AUTO_JSON json_t *before = random_list(&seed), *after = json_copy(before);
        for (uint64_t edits = random_below(&seed, 4); edits > 0; edits--) {
            json_array_insert_new(after, random_below(&seed, json_array_size(after)),
                                  json_integer(99));
            json_array_remove(after, random_below(&seed, json_array_size(after) + 9));
        }
        AUTO_JSON json_t *rows = side_by_side(before, after);
        size_t left = 0, right = 0, i;
        const json_t *row;
        json_array_foreach (rows, i, row) {
            for (json_int_t count = json_integer_value(row); count > 0; count--, skipped++)
                assert_true(
                    json_equal(json_array_get(before, left++), json_array_get(after, right++)));
            if (json_is_array(row)) {
                left = check_side(row, 0, before, left);
                right = check_side(row, 2, after, right);
            }
        }
        assert_int_equal(left, json_array_size(before));
        assert_int_equal(right, json_array_size(after));
    }
    assert_true(skipped > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_line_is_shown_in_order_or_is_equal)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
