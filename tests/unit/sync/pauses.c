#include "sync/plan/plan.h"
#include "unit.h"

enum { START = 100, LIMIT = 25 };

typedef struct {
    const char *name;
    RunState state;
    Millis changes[4]; /* it is paused at the first, resumed at the second, ... */
    Millis deadline;
} PauseCase;

static const PauseCase cases[] = {
    {"without a pause the limit is whole", RUN_GOING, {0}, 125},
    {"a pause of 27 does not use up a limit of 25", RUN_GOING, {105, 132}, 152},
    {"no limit passes during a pause", RUN_GOING, {105}, NEVER},
    {"pauses add up", RUN_GOING, {105, 110, 128, 138}, 140},
    {"a pause that comes too late saves nothing", RUN_GOING, {125}, 125},
    {"one before the start adds nothing", RUN_GOING, {50, 90}, 125},
    {"one across the start adds its rest", RUN_GOING, {90, 110}, 135},
    {"a clock that goes back takes nothing away", RUN_GOING, {110, 105}, 125},
    {"the wait for health is a limit too", RUN_APPLIED, {105, 110}, 130},
    {"without a run nothing is recorded", RUN_NONE, {105}, 125},
};

static void check(void **state)
{
    const PauseCase *c = *state;
    CLEANUP(run_clear) Run run = {.state = c->state, .assessed = true};
    for (size_t i = 0; i < COUNT(c->changes) && c->changes[i]; i++) {
        assert_int_equal(plan_note_pause(&run, i % 2 == 0, c->changes[i]), c->state != RUN_NONE);
        assert_false(plan_note_pause(&run, i % 2 == 0, c->changes[i] + 1));
    }
    assert_int_equal(plan_deadline(&run, START, LIMIT), c->deadline);
    assert_int_equal(plan_deadline(&run, START, NEVER), NEVER);
}

static void a_healthy_run_records_no_pause(void **state UNUSED)
{
    Run run = {.state = RUN_APPLIED, .assessed = true, .healthy_at = 1};
    assert_false(plan_note_pause(&run, true, START));
}

static void many_pauses_take_bounded_room_and_never_count(void **state UNUSED)
{
    CLEANUP(run_clear) Run run = {.state = RUN_GOING};
    for (Millis i = 0; i < 1000; i++) {
        plan_note_pause(&run, true, START + 2 * i);
        plan_note_pause(&run, false, START + 2 * i + 1);
    }
    assert_in_range(run.pause_count, 1, 100);
    assert_in_range(plan_deadline(&run, START, 2000), START + 3000, START + 4000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_healthy_run_records_no_pause),
        cmocka_unit_test(many_pauses_take_bounded_room_and_never_count)};
    return RUN_TABLE(cases, check) + cmocka_run_group_tests(tests, NULL, NULL);
}
