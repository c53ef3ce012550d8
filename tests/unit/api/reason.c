#include "api/reason.h"
#include "base/str.h"
#include "unit.h"

static const char *const names[] = {
#define ROW(symbol, ...) REASON_##symbol,
#include "api/reason_rows.h"
#undef ROW
};

static void every_row_is_found_and_consistent(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(names); i++) {
        const Reason *row = reason_find(names[i]);
        assert_ptr_equal(row->name, names[i]); /* a second row of one name would be hidden */
        assert_int_equal(row->exit_code == 0, row->state == STATE_DONE);
        assert_int_equal(row->exit_code == 3, row->topic == TOPIC_GUARD);
        assert_true(row->state == STATE_DONE || *row->remedy);
        assert_true(i == 0 || reason_find(names[i - 1])->topic <= row->topic);
    }
}

static void an_unknown_reason_is_a_stop(void **state)
{
    (void)state;
    assert_int_equal(reason_find("WaitingForSomethingNew")->state, STATE_STOPPED);
    assert_true(reason_is_warning("WaitingForSomethingNew"));
    assert_false(reason_is_warning(""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_row_is_found_and_consistent),
                                       cmocka_unit_test(an_unknown_reason_is_a_stop)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
