#include "base/time.h"
#include "unit.h"

#define REFUSED INT64_MIN

typedef struct {
    const char *text;
    Millis want;
} Case;

static const Case durations[] = {
    {"0", 0},          {"+0", 0},          {"90s", 90000},    {"1h30m", 5400000},
    {"1.5h", 5400000}, {".5s", 500},       {"1.s", 1000},     {"1m1ms", 60001},
    {"0.3s", 300},     {"1ns", 1},         {"1500us", 2},     {"1000\u00b5s", 1},
    {"", REFUSED},     {"30", REFUSED},    {"00", REFUSED},   {"-1s", REFUSED},
    {"1d", REFUSED},   {"1h 1m", REFUSED}, {"1H", REFUSED},   {".s", REFUSED},
    {"s", REFUSED},    {"1e3s", REFUSED},  {"1m30", REFUSED}, {"3000000h", REFUSED},
};

static void check_duration(void **state)
{
    const Case *row = *state;
    Millis got = REFUSED;
    Err err;
    assert_int_equal(duration_parse(row->text, &got, &err), row->want != REFUSED);
    assert_int_equal(got, row->want);
}

static const Case duration_texts[] = {
    {"0s", 0},      {"250ms", 250},     {"1.5s", 1500},
    {"2m", 120000}, {"1h30m", 5400000}, {"1h1s", 3601000},
};

static void check_duration_text(void **state)
{
    const Case *row = *state;
    assert_string_equal(duration_text(row->want).text, row->text);
}

static const Case instants[] = {
    {"1970-01-01T00:00:00Z", 0},
    {"1969-12-31T23:59:59Z", -1000},
    {"2001-09-09T01:46:40Z", 1000000000000},
    {"2001-09-09T03:46:40+02:00", 1000000000000},
    {"2001-09-08T22:16:40-03:30", 1000000000000},
    {"1970-01-01T00:00:00.5Z", 500},
    {"1970-01-01T00:00:00.999999Z", 999},
    {"1972-02-29T00:00:00Z", 68169600000},
    {"1971-02-29T00:00:00Z", REFUSED},
    {"1970-13-01T00:00:00Z", REFUSED},
    {"1970-01-00T00:00:00Z", REFUSED},
    {"1970-01-01T24:00:00Z", REFUSED},
    {"1970-1-1T0:0:0Z", REFUSED},
    {"1970-01-01T00:00:00", REFUSED},
    {"1970-01-01T00:00:00.Z", REFUSED},
    {"1970-01-01T00:00:00+0100", REFUSED},
    {"1970-01-01T00:00:00Z ", REFUSED},
    {"1970-01-01", REFUSED},
    {"2001-09-09 01:46:40Z", 1000000000000},
    {"2001-09-09 03:46:40.5+02:00", 1000000000500},
    {"2001-09-09 03:46:40 +02:00", 1000000000000},
    {"2001-09-09 01:46:40", REFUSED},
};

static void check_instant(void **state)
{
    const Case *row = *state;
    Millis got = REFUSED;
    assert_int_equal(time_parse(row->text, &got), row->want != REFUSED);
    assert_int_equal(got, row->want);
}

static void durations_read_back(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 50000; i++) {
        Millis duration = (Millis)random_below(&seed, (uint64_t)2 << random_below(&seed, 43)), got;
        Err err;
        assert_true(duration_parse(duration_text(duration).text, &got, &err));
        assert_int_equal(got, duration);
    }
}

static void instants_read_back_to_the_second(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int i = 0; i < 20000; i++) {
        Millis instant = (Millis)random_below(&seed, (uint64_t)1 << 44) - ((Millis)1 << 42), got;
        assert_true(time_parse(time_text(instant).text, &got));
        assert_in_range(instant - got, 0, SECOND - 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(durations_read_back),
                                       cmocka_unit_test(instants_read_back_to_the_second)};
    return RUN_TABLE(durations, check_duration) + RUN_TABLE(duration_texts, check_duration_text) +
           RUN_TABLE(instants, check_instant) + cmocka_run_group_tests(tests, NULL, NULL);
}
