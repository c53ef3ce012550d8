#include "unit.h"

#include "base/buf.h"
#include "gate/schedule/civil.h"
#include "gate/schedule/cron.h"

#include <time.h>

typedef struct {
    const char *name, *line, *want;
} Case;

/* The first three matches after Friday 2027-01-01 00:00, without the year where it is 2027. */
static Case accepted[] = {
    {"every minute", "* * * * *", "01-01T00:01 01-01T00:02 01-01T00:03"},
    {"a list", "5,50 1,3 * * *", "01-01T01:05 01-01T01:50 01-01T03:05"},
    {"a range", "0 22-23 * * *", "01-01T22:00 01-01T23:00 01-02T22:00"},
    {"a step starts again each hour", "*/45 * * * *", "01-01T00:45 01-01T01:00 01-01T01:45"},
    {"a step in a range", "10-30/20 0 * * *", "01-01T00:10 01-01T00:30 01-02T00:10"},
    {"a step from a value", "0 20/3 * * *", "01-01T20:00 01-01T23:00 01-02T20:00"},
    {"names in any case", "0 0 * FEB,mar Mon-tUe", "02-01T00:00 02-02T00:00 02-08T00:00"},
    {"0 is Sunday", "0 0 * * 0", "01-03T00:00 01-10T00:00 01-17T00:00"},
    {"7 is Sunday", "0 0 * * 7", "01-03T00:00 01-10T00:00 01-17T00:00"},
    {"a range may end at 7", "0 0 * * 6-7", "01-02T00:00 01-03T00:00 01-09T00:00"},
    {"a range may end at sun", "0 0 * * sat-sun", "01-02T00:00 01-03T00:00 01-09T00:00"},
    {"a range may begin at 7", "0 0 * * 7-1", "01-03T00:00 01-04T00:00 01-10T00:00"},
    {"an open step stops at Saturday", "0 0 * * 1/2", "01-04T00:00 01-06T00:00 01-08T00:00"},
    {"? for the day of month", "0 0 ? * 1", "01-04T00:00 01-11T00:00 01-18T00:00"},
    {"? for the day of week", "0 0 15 * ?", "01-15T00:00 02-15T00:00 03-15T00:00"},
    {"either day field", "0 0 5 * mon", "01-04T00:00 01-05T00:00 01-11T00:00"},
    {"a step restricts a day field", "0 0 */10 * sat", "01-02T00:00 01-09T00:00 01-11T00:00"},
    {"a step of 1 does not", "0 0 */1 * sat", "01-02T00:00 01-09T00:00 01-16T00:00"},
    {"short months are passed", "0 0 31 * *", "01-31T00:00 03-31T00:00 05-31T00:00"},
    {"29 February", "0 0 29 2 *", "2028-02-29T00:00 2032-02-29T00:00 2036-02-29T00:00"},
    {"31 February or Monday", "0 0 31 2 1", "02-01T00:00 02-08T00:00 02-15T00:00"},
    {"any blanks", " 0\t1  * * *\n", "01-01T01:00 01-02T01:00 01-03T01:00"},
    {"@hourly", "@hourly", "01-01T01:00 01-01T02:00 01-01T03:00"},
    {"@daily", "@daily", "01-02T00:00 01-03T00:00 01-04T00:00"},
    {"@midnight", "@midnight", "01-02T00:00 01-03T00:00 01-04T00:00"},
    {"@weekly", "@Weekly", "01-03T00:00 01-10T00:00 01-17T00:00"},
    {"@monthly", "@monthly", "02-01T00:00 03-01T00:00 04-01T00:00"},
    {"@yearly", "@yearly", "2028-01-01T00:00 2029-01-01T00:00 2030-01-01T00:00"},
    {"@annually", "@annually", "2028-01-01T00:00 2029-01-01T00:00 2030-01-01T00:00"},
    {"a zone", "CRON_TZ=Asia/Tokyo @daily", "Asia/Tokyo 01-02T00:00 01-03T00:00 01-04T00:00"},
};

static Case refused[] = {
    {"nothing", "", "has 0 fields"},
    {"four fields", "0 0 * *", "has 4 fields"},
    {"a field for seconds", "0 0 0 * * *", "has 6 fields"},
    {"minute 60", "60 * * * *", "minute: \"60\" is not a number from 0 to 59"},
    {"hour 24", "0 24 * * *", "hour: \"24\""},
    {"day 0", "0 0 0 * *", "day of month: \"0\""},
    {"month 13", "0 0 * 13 *", "month: \"13\" is not a number from 1 to 12 or a name such as jan"},
    {"weekday 8", "0 0 * * 8", "day of week: \"8\""},
    {"a name of another field", "0 0 * mon *", "month: \"mon\""},
    {"a name with more after it", "0 0 * * monx", "day of week: \"monx\""},
    {"a sign", "+5 * * * *", "minute: \"+5\""},
    {"a huge number", "99999999999999999999 * * * *", "minute: "},
    {"an empty item", "1,,2 * * * *", "minute: \"\""},
    {"a final comma", "1, * * * *", "minute: \"\""},
    {"half a range", "1- * * * *", "minute: \"\""},
    {"a range of three", "1-2-3 * * * *", "minute: \"2-3\""},
    {"a backward range", "0 22-2 * * *", "hour: the range 22-2 runs backwards"},
    {"a step of 0", "*/0 * * * *", "the step \"0\""},
    {"a step longer than its field", "*/90 * * * *", "the step \"90\""},
    {"two steps", "*/2/2 * * * *", "the step \"2/2\""},
    {"the last day", "0 0 L * *", "day of month: \"L\""},
    {"an interval", "@every 1h", "\"@every 1h\" is not @hourly"},
    {"an empty zone", "CRON_TZ= 0 0 * * *", "must be followed by a time zone"},
    {"only a zone", "CRON_TZ=UTC", "has 0 fields"},
    {"31 February", "0 0 31 2 *", "never matches"},
    {"31 in short months", "0 0 31 apr,jun *", "never matches"},
};

static void check_accepted(void **state)
{
    const Case *row = *state;
    Cron cron;
    char zone[CRON_ZONE_SIZE];
    Err err;
    if (!cron_parse(row->line, &cron, zone, &err))
        fail_msg("%s", err.text);
    AUTO_BUF Buf got = {0};
    buf_adds(&got, zone);
    Millis match = date_to_days((Date){2027, 1, 1}) * DAY;
    for (int i = 0; i < 3; i++) {
        match = cron_next(&cron, match);
        TimeText time = time_text(match);
        int skipped = str_starts(time.text, "2027-") ? 5 : 0;
        buf_addf(&got, "%s%.*s", got.len ? " " : "", 16 - skipped, time.text + skipped);
    }
    assert_string_equal(buf_text(&got), row->want);
}

static void check_refused(void **state)
{
    const Case *row = *state;
    Cron cron;
    char zone[CRON_ZONE_SIZE];
    Err err;
    assert_false(cron_parse(row->line, &cron, zone, &err));
    assert_int_equal(err.kind, ERR_INPUT);
    assert_contains(err.text, row->want);
}

static void dates_agree_with_libc(void **state)
{
    (void)state;
    for (int64_t days = -50000; days < 200000; days++) {
        time_t second = days * (DAY / SECOND);
        struct tm want;
        gmtime_r(&second, &want);
        Date date = date_of_days(days);
        assert_int_equal(date.year, want.tm_year + 1900);
        assert_int_equal(date.month, want.tm_mon + 1);
        assert_int_equal(date.day, want.tm_mday);
        assert_int_equal(weekday_of_days(days), want.tm_wday);
        assert_int_equal(date_to_days(date), days);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(dates_agree_with_libc)};
    return RUN_TABLE(accepted, check_accepted) + RUN_TABLE(refused, check_refused) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
