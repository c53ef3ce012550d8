/* The window gate, with the system's time zones. */
#include "manifest/testing.h"

#include "gate/schedule/window.h"
#include "io/zones.h"

#define NIGHTS "cron: '0 22 * * *', duration: 2h"
#define MORNINGS "cron: '0 6 * * *', duration: 1h"
#define ALWAYS "cron: '* * * * *', duration: 1m"
#define NEW_YORK ", timeZone: America/New_York"
#define LORD_HOWE ", timeZone: Australia/Lord_Howe"
#define STOCKTAKING "{from: '2027-06-01T00:00:00Z', to: '2027-06-03T00:00:00Z', reason: stock}"
#define EVEN_MINUTES "cron: '*/2 * * * *', duration: 1m"
#define ODD_MINUTES "cron: '1/2 * * * *', duration: 1m"

/* Times are written in UTC, to the minute. */
static Millis instant(const char *text)
{
    AUTO_FREE char *full = xasprintf("%s:00Z", text);
    Millis value = NEVER;
    assert_true(str_eq(text, "never") || time_parse(full, &value));
    return value;
}

static void assert_instant(Millis got, const char *want)
{
    if (got != instant(want))
        fail_msg("%s is not %s", got == NEVER ? "never" : time_text(got).text, want);
}

static json_t *schedule(const char *fields)
{
    AUTO_FREE char *text = fields ? xasprintf("{%s}", fields) : NULL;
    return text ? parse_yaml(text) : NULL;
}

typedef struct {
    const char *name, *schedule, *at, *start, *end;
} NextCase;

static NextCase stretches[] = {
    {"before a window", NIGHTS, "2027-06-01T12:00", "2027-06-01T22:00", "2027-06-02T00:00"},
    {"the start is inside", NIGHTS, "2027-06-01T22:00", "2027-06-01T22:00", "2027-06-02T00:00"},
    {"inside a window", NIGHTS, "2027-06-01T23:59", "2027-06-01T22:00", "2027-06-02T00:00"},
    {"the end is outside", NIGHTS, "2027-06-02T00:00", "2027-06-02T22:00", "2027-06-03T00:00"},
    {"a skipped start opens after the gap", "cron: '30 2 * * *', duration: 1h" NEW_YORK,
     "2027-03-14T00:00", "2027-03-14T07:00", "2027-03-14T08:00"},
    {"a repeated start opens the first time", "cron: '30 1 * * *', duration: 20m" NEW_YORK,
     "2027-11-07T00:00", "2027-11-07T05:30", "2027-11-07T05:50"},
    {"and not the second", "cron: '30 1 * * *', duration: 20m" NEW_YORK, "2027-11-07T06:10",
     "2027-11-08T06:30", "2027-11-08T06:50"},
    {"the duration is elapsed time", "cron: '0 0 * * *', duration: 4h" NEW_YORK, "2027-03-14T00:00",
     "2027-03-14T05:00", "2027-03-14T09:00"},
    {"a gap of half an hour", "cron: '15 2 * * *', duration: 1h" LORD_HOWE, "2027-10-02T12:00",
     "2027-10-02T15:30", "2027-10-02T16:30"},
    {"a whole day is skipped", "cron: '0 12 30 12 *', duration: 1h, timeZone: Pacific/Apia",
     "2011-12-01T00:00", "2011-12-30T10:00", "2011-12-30T11:00"},
    {"daylight saving after 2037", "cron: '30 2 * * *', duration: 1h" NEW_YORK, "2100-03-14T00:00",
     "2100-03-14T07:00", "2100-03-14T08:00"},
    {"CRON_TZ beats timeZone", "cron: 'CRON_TZ=Asia/Tokyo @daily', duration: 1h" NEW_YORK,
     "2027-06-01T00:00", "2027-06-01T15:00", "2027-06-01T16:00"},
    {"a window takes the schedule's zone", "windows: [{" NIGHTS "}]" NEW_YORK, "2027-06-01T12:00",
     "2027-06-02T02:00", "2027-06-02T04:00"},
    {"unless it has its own", "windows: [{" NIGHTS ", timeZone: UTC}]" NEW_YORK, "2027-06-01T12:00",
     "2027-06-01T22:00", "2027-06-02T00:00"},
    {"windows that touch are one", "cron: '0 0 * * 1-5', duration: 24h", "2027-06-02T12:00",
     "2027-05-31T00:00", "2027-06-05T00:00"},
    {"windows that overlap are one", NIGHTS ", windows: [{cron: '0 23 * * *', duration: 3h}]",
     "2027-06-02T01:00", "2027-06-01T22:00", "2027-06-02T02:00"},
    {"a freeze beats overlapping windows",
     NIGHTS ", windows: [{cron: '0 23 * * *', duration: 3h}], "
            "freezes: [{cron: '30 23 * * *', duration: 1h}]",
     "2027-06-01T23:30", "2027-06-02T00:30", "2027-06-02T02:00"},
    {"a freeze cuts a window short", "freezes: [" STOCKTAKING "], cron: '0 22 * * *', duration: 4h",
     "2027-05-31T12:00", "2027-05-31T22:00", "2027-06-01T00:00"},
    {"without windows it is open after a freeze", "freezes: [" STOCKTAKING "]", "2027-06-10T00:00",
     "2027-06-03T00:00", "never"},
    {"a freeze of a century ends",
     NIGHTS ", freezes: [{from: '2027-01-01T00:00:00Z', to: '2127-01-01T00:00:00Z'}]",
     "2027-06-01T00:00", "2127-01-01T22:00", "2127-01-02T00:00"},
    {"a far freeze closes what is always open",
     ALWAYS ", freezes: [{from: '2127-01-01T00:00:00Z', to: '2128-01-01T00:00:00Z'}]",
     "2027-06-01T00:00", "2027-06-01T00:00", "2127-01-01T00:00"},
    {"no schedule", NULL, "2027-06-01T12:00", "2027-06-01T12:00", "never"},
    {"every minute", ALWAYS, "2027-06-01T12:00", "2027-06-01T12:00", "never"},
    {"every minute but the repeated ones", ALWAYS NEW_YORK, "2027-06-01T12:00", "2026-11-01T07:00",
     "2027-11-07T06:00"},
    {"every minute of eleven months", "cron: '* * * 1-11 *', duration: 1m", "2027-06-01T12:00",
     "2027-01-01T00:00", "2027-12-01T00:00"},
    {"29 February across 2100", "cron: '0 0 29 2 *', duration: 1h", "2096-03-01T00:00",
     "2104-02-29T00:00", "2104-02-29T01:00"},
    {"always frozen", NIGHTS ", freezes: [{" ALWAYS "}]", "2027-06-01T12:00", "never", "never"},
};

static void check_stretch(void **state)
{
    const NextCase *row = *state;
    AUTO_JSON json_t *own = schedule(row->schedule);
    Window window;
    Err err;
    if (!window_next(&(Schedules){own, .zones = zone_load}, instant(row->at), &window, &err))
        fail_msg("%s", err.text);
    assert_instant(window.start, row->start);
    assert_instant(window.end, row->end);
}

/* On 2027-06-01, a Tuesday. Without a reason, the answer is Go. */
typedef struct {
    const char *name, *now, *release, *content, *cluster;
    Millis reserve;
    bool ignore_windows;
    const char *reason, *look_again, *message;
} GateCase;

#define WAITS(until) .reason = REASON_WAITING_FOR_WINDOW, .look_again = until

static GateCase gates[] = {
    {"no schedule is open", .now = "12:00", .reserve = HOUR},
    {"an opening that nobody saw still counts", "23:10", .release = NIGHTS},
    {"the message is in the schedule's zone", "12:00", NIGHTS ", timeZone: Europe/Berlin",
     WAITS("2027-06-01T20:00"),
     .message = "the next window opens Tuesday 2027-06-01 22:00 Europe/Berlin"},
    {"and is the same later", "19:59", NIGHTS ", timeZone: Europe/Berlin",
     WAITS("2027-06-01T20:00"),
     .message = "the next window opens Tuesday 2027-06-01 22:00 Europe/Berlin"},
    {"the Cluster's windows hold", "06:30", .cluster = NIGHTS, WAITS("2027-06-01T22:00")},
    {"fleet.yaml replaces them", "06:30", .content = MORNINGS, .cluster = NIGHTS},
    {"the Release replaces both", "06:30", NIGHTS, MORNINGS, MORNINGS, WAITS("2027-06-01T22:00")},
    {"freezes alone replace nothing", "06:30", "freezes: [], windows: []", .cluster = NIGHTS,
     WAITS("2027-06-01T22:00")},
    {"the Cluster's freezes always hold", "22:30", NIGHTS,
     .cluster = MORNINGS ", freezes: [" STOCKTAKING "]", WAITS("2027-06-03T22:00"),
     .message = "the next window opens Thursday 2027-06-03 22:00 UTC, after a freeze (stock)"},
    {"a timeout that just fits", "23:30", NIGHTS, .reserve = 30 * MINUTE},
    {"a timeout that just does not", "23:31", NIGHTS, .reserve = 30 * MINUTE,
     WAITS("2027-06-02T22:00"),
     .message =
         "the next window with room for the timeout of 30m opens Wednesday 2027-06-02 22:00 UTC"},
    {"a short window is passed over", "05:00", NIGHTS ", windows: [{" MORNINGS "}]",
     .reserve = 90 * MINUTE, WAITS("2027-06-01T22:00")},
    {"a timeout fits across joined windows", "12:00", ALWAYS, .reserve = 1000 * HOUR},
    {"a timeout must end before a freeze", "11:50",
     "freezes: [{cron: '0 12 * * *', duration: 1h, reason: lunch}]", .reserve = 20 * MINUTE,
     WAITS("2027-06-01T13:00")},
    {"a timeout that never fits", "22:00", NIGHTS, .reserve = 3 * HOUR,
     .reason = REASON_WINDOW_TOO_SHORT, .look_again = "never",
     .message = "the timeout of 3h fits in no window: the longest is 2h"},
    {"an endless timeout", "22:00", NIGHTS, .reserve = NEVER, .reason = REASON_WINDOW_TOO_SHORT},
    {"a timeout among tiny windows", "12:00", EVEN_MINUTES, .reserve = 5 * MINUTE,
     .reason = REASON_WINDOW_TOO_SHORT,
     .message = "the timeout of 5m fits in no window: the longest is 1m"},
    {"windows that take turns are one", "12:00", EVEN_MINUTES ", windows: [{" ODD_MINUTES "}]",
     .reserve = 24 * HOUR},
    {"a freeze over every window", "12:00", NIGHTS ", freezes: [{" NIGHTS ", reason: audit}]",
     .reason = REASON_INVALID_SCHEDULE, .look_again = "never",
     .message = "the schedule never opens: every window lies in a freeze (audit)"},
    {"freezes that take turns", "12:00", "freezes: [{" EVEN_MINUTES "}, {" ODD_MINUTES "}]",
     .reason = REASON_INVALID_SCHEDULE},
    {"an invalid line beside an open window", "22:30",
     NIGHTS ", windows: [{cron: '0 25 * * *', duration: 1h}]", .reason = REASON_INVALID_SCHEDULE,
     .message = "schedule: windows[0].cron: hour: \"25\" is not a number from 0 to 23"},
    {"an invalid schedule that is replaced", "22:30", NIGHTS, .cluster = "cron: '@daily'",
     .reason = REASON_INVALID_SCHEDULE,
     .message = "the Cluster's deploymentSchedule: duration: is missing"},
    {"ignoring passes a closed window", "12:00", NIGHTS, .ignore_windows = true},
    {"and an invalid one", "12:00", "cron: x, timeZone: Mars", .ignore_windows = true},
    {"but no freeze", "12:00", NIGHTS, .cluster = "freezes: [" STOCKTAKING "]",
     .ignore_windows = true, WAITS("2027-06-03T00:00")},
    {"nor an invalid freeze", "12:00", "freezes: [{from: soon}]", .ignore_windows = true,
     .reason = REASON_INVALID_SCHEDULE},
    {"nor what may be a misspelt one", "12:00", "freeze: []", .ignore_windows = true,
     .reason = REASON_INVALID_SCHEDULE},
};

static void check_gate(void **state)
{
    const GateCase *row = *state;
    AUTO_JSON json_t *release = schedule(row->release);
    AUTO_JSON json_t *content = schedule(row->content);
    AUTO_JSON json_t *cluster = schedule(row->cluster);
    AUTO_FREE char *now = xasprintf("2027-06-01T%s", row->now);
    Gate gate = window_gate(&(Schedules){release, content, cluster, zone_load}, row->reserve,
                            row->ignore_windows, instant(now));
    assert_string_equal(gate.reason, str_or(row->reason, ""));
    bool waits = str_eq(row->reason, REASON_WAITING_FOR_WINDOW);
    assert_int_equal(gate.answer, !row->reason ? GATE_GO : waits ? GATE_WAIT : GATE_STOP);
    if (row->look_again || !row->reason)
        assert_instant(gate.look_again, str_or(row->look_again, "never"));
    if (row->message)
        assert_string_equal(gate.message, row->message);
}

static void a_search_that_gives_up_is_taken_up_again(void **state)
{
    (void)state;
    AUTO_JSON json_t *own = schedule(EVEN_MINUTES ", windows: [{cron: '0 0 1 9 *', duration: 1h}]");
    Schedules schedules = {own, .zones = zone_load};
    Gate gate = window_gate(&schedules, HOUR, false, instant("2027-06-01T00:00"));
    assert_string_equal(gate.reason, REASON_WINDOW_TOO_SHORT);
    for (int i = 0; i < 10 && gate.answer == GATE_STOP && gate.look_again != NEVER; i++)
        gate = window_gate(&schedules, HOUR, false, gate.look_again);
    assert_int_equal(gate.answer, GATE_WAIT);
    assert_instant(gate.look_again, "2027-09-01T00:00");
}

typedef struct {
    const char *name, *schedule, *error_begins;
} InvalidCase;

static InvalidCase invalid[] = {
    {"not a mapping", "'0 22 * * *'", "must be a mapping"},
    {"a misspelt field", "{" NIGHTS ", timezone: UTC}", "timezone: unknown field"},
    {"no duration", "{cron: '@daily'}", "duration: is missing"},
    {"no line", "{duration: 1h}", "cron: is missing"},
    {"an empty line", "{cron: '', duration: 1h}", "cron: \"\" has 0 fields"},
    {"a duration without a unit", "{cron: '@daily', duration: 2}", "duration: must be a string"},
    {"a duration in days", "{cron: '@daily', duration: 1d}", "duration: \"1d\" is not"},
    {"a duration of nothing", "{cron: '@daily', duration: 0s}", "duration: must be more than 0"},
    {"31 February", "{cron: '0 0 31 2 *', duration: 1h}", "cron: \"0 0 31 2 *\" never matches"},
    {"an unknown zone", "{" NIGHTS ", timeZone: Europe/Berlim}", "timeZone: \"Europe/Berlim\""},
    {"an empty zone", "{" NIGHTS ", timeZone: ''}", "timeZone: \"\""},
    {"an unknown zone that is not used", "{timeZone: Mars}", "timeZone: \"Mars\""},
    {"an unknown CRON_TZ", "{cron: 'CRON_TZ=Mars @daily', duration: 1h}", "cron: CRON_TZ: "},
    {"windows as a mapping", "{windows: {" NIGHTS "}}", "windows: must be a list"},
    {"a window as a string", "{windows: ['@daily']}", "windows[0]: must be a mapping"},
    {"an empty window", "{windows: [{" NIGHTS "}, {}]}", "windows[1].cron: is missing"},
    {"a freeze's field in a window", "{windows: [{" NIGHTS ", to: x}]}", "windows[0].to: unknown"},
    {"an empty freeze", "{freezes: [{reason: x}]}", "freezes[0].from: is missing"},
    {"a freeze without an end", "{freezes: [{from: '2027-01-01T00:00:00Z'}]}",
     "freezes[0].to: is missing"},
    {"a bare date", "{freezes: [{from: '2027-01-01', to: '2027-01-02'}]}", "freezes[0].from: \""},
    {"a freeze that ends first",
     "{freezes: [{from: '2027-01-02T00:00:00Z', to: '2027-01-01T00:00:00Z'}]}",
     "freezes[0].to: must be later"},
    {"a freeze of both forms", "{freezes: [{from: '2027-01-02T00:00:00Z', " NIGHTS "}]}",
     "freezes[0].cron: give from and to, or"},
};

static void check_invalid(void **state)
{
    const InvalidCase *row = *state;
    AUTO_JSON json_t *own = parse_yaml(row->schedule);
    Err err;
    assert_false(schedule_check(own, zone_load, &err));
    assert_int_equal(err.kind, ERR_INPUT);
    if (!str_starts(err.text, row->error_begins))
        fail_msg("%s", err.text);
    Gate gate = window_gate(&(Schedules){own, .zones = zone_load}, 0, false, 0);
    assert_string_equal(gate.reason, REASON_INVALID_SCHEDULE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_search_that_gives_up_is_taken_up_again)};
    return RUN_TABLE(stretches, check_stretch) + RUN_TABLE(gates, check_gate) +
           RUN_TABLE(invalid, check_invalid) + cmocka_run_group_tests(tests, NULL, NULL);
}
