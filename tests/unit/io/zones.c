#include "unit.h"

#include "gate/schedule/civil.h"
#include "gate/schedule/zone_data.h"
#include "io/file.h"
#include "io/zones.h"

#include <time.h>

typedef struct {
    const char *name, *text;
} Case;

static Case refused[] = {
    {"nothing", ""},
    {"no such zone", "Europe/Atlantis"},
    {"a folder", "Europe"},
    {"an absolute path", "/usr/share/zoneinfo/Europe/Berlin"},
    {"a way out and back", "../zoneinfo/Europe/Berlin"},
    {"a way up in the middle", "Europe/../Asia/Tokyo"},
    {"a second spelling", "Europe//Berlin"},
    {"the machine's own zone", "localtime"},
    {"leap seconds", "right/Europe/Berlin"},
    {"a table", "zone.tab"},
};

static void check_refused(void **state)
{
    const Case *row = *state;
    Err err;
    assert_null(zone_load(row->text, &err));
    assert_int_equal(err.kind, ERR_INPUT);
    assert_contains(err.text, "is not a time zone");
}

static Case zones[] = {
    {"north", "Europe/Berlin"},
    {"south", "Australia/Lord_Howe"},
    {"winter is the exception", "Europe/Dublin"},
    {"a change before midnight", "America/Nuuk"},
    {"a change after 24:00", "Asia/Jerusalem"},
    {"changes listed beyond 2037", "Africa/Casablanca"},
    {"no more changes", "Asia/Kathmandu"},
    {"never a change", "Etc/GMT+5"},
};

static Case rules[] = {
    {"the last Sunday", "CET-1CEST,M3.5.0,M10.5.0/3"},
    {"days that leave out 29 February", "<+0330>-3:30<+0430>,J79/24,J263/24"},
    {"days that count it", "AAA3BBB1:30:15,70,300/-2"},
};

static void assert_as_libc(const char *setting, const Zone *zone, const ZoneRule *rule)
{
    setenv("TZ", setting, 1);
    tzset();
    for (Millis at = 400 * DAY; at < 150 * 365 * DAY;) {
        ZoneSpan span = zone ? zone_span(zone, at) : zone_rule_span(rule, at);
        Millis next = MIN(span.until, at + 30 * DAY);
        const time_t ends[] = {at / SECOND, next / SECOND - 1};
        for (size_t i = 0; i < COUNT(ends); i++) {
            struct tm parts;
            localtime_r(&ends[i], &parts);
            if (span.offset != parts.tm_gmtoff * SECOND)
                fail_msg("the offset differs at %s", time_text(ends[i] * SECOND).text);
        }
        at = next;
    }
}

static void check_zone(void **state)
{
    const Case *row = *state;
    Err err;
    const Zone *zone = zone_load(row->text, &err);
    assert_non_null(zone);
    assert_ptr_equal(zone_load(row->text, &err), zone);
    assert_as_libc(row->text, zone, NULL);
}

static void check_rule(void **state)
{
    const Case *row = *state;
    ZoneRule rule;
    assert_true(zone_rule_parse(row->text, &rule));
    assert_as_libc(row->text, NULL, &rule);
}

static void a_file_that_is_cut_short_is_refused(void **state)
{
    (void)state;
    AUTO_BUF Buf file = {0};
    Err err;
    assert_true(file_read("/usr/share/zoneinfo/Europe/Berlin", MIB, &file, &err));
    for (size_t len = 0; len < file.len; len++)
        assert_null(zone_parse("cut", file.data, len, &err));
}

static void without_tzdata_only_utc_is_known(void **state)
{
    (void)state;
    Err err;
    setenv("TZDIR", "tests/no-such-folder", 1);
    assert_non_null(zone_load("UTC", &err));
    assert_null(zone_load("Europe/Paris", &err));
    unsetenv("TZDIR");
    assert_contains(err.text, "needs tzdata");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_that_is_cut_short_is_refused),
        cmocka_unit_test(without_tzdata_only_utc_is_known),
    };
    return RUN_TABLE(refused, check_refused) + RUN_TABLE(zones, check_zone) +
           RUN_TABLE(rules, check_rule) + cmocka_run_group_tests(tests, NULL, NULL);
}
