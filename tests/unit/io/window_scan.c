/* Random schedules, against a scan that asks libc for the local time of every minute. The scan
 * shares no code with the gate: it makes each cron line together with the values that it means. */
#include "unit.h"

#include "gate/schedule/window.h"
#include "io/zones.h"

#include <time.h>

enum {
    DAY_MINUTES = 24 * 60,
    MINUTES = 12 * DAY_MINUTES,
    SETTLED = 2 * DAY_MINUTES, /* windows from before the scan have ended by this minute */
    SCHEDULES = 120,
    QUESTIONS = 12,
};

typedef struct {
    const char *name, *zone;
    const char *change; /* a day on which the clocks change; the scan lies around it */
} Case;

static Case cases[] = {
    {"New York, spring", "America/New_York", "2027-03-14"},
    {"New York, autumn", "America/New_York", "2027-11-07"},
    {"Berlin, spring of 2060", "Europe/Berlin", "2060-03-28"},
    {"Berlin, autumn", "Europe/Berlin", "2027-10-31"},
    {"Lord Howe, half an hour forward", "Australia/Lord_Howe", "2027-10-03"},
    {"Lord Howe, half an hour back", "Australia/Lord_Howe", "2027-04-04"},
    {"Lord Howe in 2050", "Australia/Lord_Howe", "2050-04-03"},
    {"Santiago skips midnight", "America/Santiago", "2027-09-05"},
    {"Havana repeats midnight", "America/Havana", "2027-11-07"},
    {"Chatham is at 45 minutes", "Pacific/Chatham", "2027-09-26"},
    {"Troll goes back two hours", "Antarctica/Troll", "2027-10-31"},
    {"Apia skips a day", "Pacific/Apia", "2011-12-30"},
};

/* A local minute, and the minute of the scan at which the clocks first reach or pass it. */
typedef struct {
    int values[5];
    int minute;
} Tick;

typedef struct {
    const char *zone;
    uint64_t seed;
    Millis origin;
    Tick *ticks;
    size_t tick_count;
    bool open[MINUTES];
} Scan;

static void read_clocks(Scan *scan)
{
    setenv("TZ", scan->zone, 1);
    tzset();
    time_t reached = 0;
    bool changed = false;
    for (int minute = 0; minute < MINUTES; minute++) {
        time_t second = scan->origin / SECOND + (time_t)minute * 60;
        struct tm parts;
        localtime_r(&second, &parts);
        time_t local = second + parts.tm_gmtoff;
        reached = minute ? reached : local - 60;
        changed |= local != reached + 60;
        while (reached < local) {
            reached += 60;
            gmtime_r(&reached, &parts);
            *ARRAY_PUSH(scan->ticks, scan->tick_count) = (Tick){
                {parts.tm_min, parts.tm_hour, parts.tm_mday, parts.tm_mon + 1, parts.tm_wday},
                minute};
        }
    }
    assert_true(changed);
}

static int pick(Scan *scan, int least, int most)
{
    return least + (int)random_below(&scan->seed, (uint64_t)most - (uint64_t)least + 1);
}

/* Adds a field to the line, and gives whether it is restricted. */
static bool make_field(Scan *scan, int field, Buf *line, bool wanted[60])
{
    static const struct {
        int least, most, stars_in_ten;
    } fields[] = {{0, 59, 2}, {0, 23, 2}, {1, 31, 7}, {1, 12, 9}, {0, 7, 6}};
    int least = fields[field].least, most = fields[field].most;
    if (pick(scan, 0, 9) < fields[field].stars_in_ten) {
        buf_adds(line, " *");
        memset(wanted, true, 60);
        return false;
    }
    for (int item = 0, items = pick(scan, 1, 2); item < items; item++) {
        /* Clocks change in the small hours. */
        int first = pick(scan, least, field == 1 && pick(scan, 0, 1) ? 3 : most);
        int form = pick(scan, 0, 3), last = form ? pick(scan, first, most) : first;
        int step = form >= 2 ? pick(scan, 2, most / 2) : 1;
        buf_adds(line, item ? "," : " ");
        if (form == 3) {
            first = least;
            last = most;
            buf_addf(line, "*/%d", step);
        } else if (form == 0) {
            buf_addf(line, "%d", first);
        } else {
            buf_addf(line, "%d-%d/%d", first, last, step);
        }
        for (int value = first; value <= last; value += step)
            wanted[field == 4 ? value % 7 : value] = true;
    }
    return true;
}

static void mark(Scan *scan, int from, int to, bool open)
{
    for (int minute = from; minute < MIN(to, MINUTES); minute++)
        scan->open[minute] = open;
}

static json_t *make_recurring(Scan *scan, bool opens)
{
    static const int longest[] = {2, 20, 90, 300, 1600};
    int duration = pick(scan, 1, longest[pick(scan, 0, opens ? 4 : 2)]), marked = 0;
    AUTO_BUF Buf line = {0};
    bool wanted[5][60] = {0}, restricted[5];
    for (int field = 0; field < 5; field++)
        restricted[field] = make_field(scan, field, &line, wanted[field]);
    for (size_t i = 0; i < scan->tick_count; i++) {
        const int *values = scan->ticks[i].values, minute = scan->ticks[i].minute;
        bool date = wanted[2][values[2]], weekday = wanted[4][values[4]];
        if (wanted[0][values[0]] && wanted[1][values[1]] && wanted[3][values[3]] &&
            (restricted[2] && restricted[4] ? date || weekday : date && weekday)) {
            mark(scan, MAX(minute, marked), minute + duration, opens);
            marked = minute + duration;
        }
    }
    return json_pack("{ssss}", "cron", buf_text(&line), "duration",
                     duration_text(duration * MINUTE).text);
}

static json_t *make_fixed_freeze(Scan *scan)
{
    int from = pick(scan, 0, MINUTES), to = from + pick(scan, 1, 2 * DAY_MINUTES);
    mark(scan, from, to, false);
    return json_pack("{ssss}", "from", time_text(scan->origin + from * MINUTE).text, "to",
                     time_text(scan->origin + to * MINUTE).text);
}

static json_t *make_schedule(Scan *scan)
{
    json_t *windows = json_array(), *freezes = json_array();
    mark(scan, 0, MINUTES, false);
    for (int left = pick(scan, 1, 3); left > 0; left--)
        json_array_append_new(windows, make_recurring(scan, true));
    for (int left = pick(scan, -1, 2); left > 0; left--)
        json_array_append_new(freezes, pick(scan, 0, 1) ? make_recurring(scan, false)
                                                        : make_fixed_freeze(scan));
    return json_pack("{sssoso}", "timeZone", scan->zone, "windows", windows, "freezes", freezes);
}

static int next_minute(const Scan *scan, int minute, bool open)
{
    while (minute < MINUTES && scan->open[minute] != open)
        minute++;
    return minute;
}

/* What lies outside the scan is not known, so there got only has to lie outside too. */
static bool agrees(const Scan *scan, Millis got, int minute)
{
    Millis want = scan->origin + minute * MINUTE;
    return minute >= MINUTES ? got >= want : got == want;
}

static bool stretch_agrees(const Scan *scan, const Schedules *schedules, int minute, Millis at)
{
    int start = next_minute(scan, minute, true), end = next_minute(scan, start, false);
    while (start < MINUTES && start > SETTLED && scan->open[start - 1])
        start--;
    Window got;
    Err err;
    assert_true(window_next(schedules, at, &got, &err));
    return (start <= SETTLED ? got.start <= at : agrees(scan, got.start, start)) &&
           agrees(scan, got.end, end);
}

static bool gate_agrees(const Scan *scan, const Schedules *schedules, int minute, int reserve)
{
    int start = next_minute(scan, minute, true), end;
    while ((end = next_minute(scan, start, false)) < MINUTES && end - start < reserve)
        start = next_minute(scan, end, true);
    if (end - start < MAX(reserve, 1))
        return true;
    Gate gate = window_gate(schedules, reserve * MINUTE, false, scan->origin + minute * MINUTE);
    return start == minute ? gate.answer == GATE_GO
                           : gate.answer == GATE_WAIT && agrees(scan, gate.look_again, start);
}

static void check(void **state)
{
    const Case *row = *state;
    Scan scan = {.zone = row->zone, .seed = (uint64_t)(row - cases)};
    AUTO_FREE char *change = xasprintf("%sT00:00:00Z", row->change);
    assert_true(time_parse(change, &scan.origin));
    scan.origin -= MINUTES / 2 * MINUTE;
    read_clocks(&scan);
    int compared = 0;
    for (int i = 0; i < SCHEDULES; i++) {
        AUTO_JSON json_t *schedule = make_schedule(&scan);
        Schedules schedules = {schedule, .zones = zone_load};
        Err err;
        if (!schedule_check(schedule, zone_load, &err)) {
            assert_contains(err.text, "never matches");
            continue;
        }
        for (int k = 0; k < QUESTIONS; k++, compared++) {
            int around = k % 2 ? 14 * 60 : 4 * DAY_MINUTES - 1;
            int minute = MINUTES / 2 + pick(&scan, -around, around);
            int reserve = k % 3 ? pick(&scan, 1, 200) : 0;
            Millis at = scan.origin + minute * MINUTE + (k % 4 ? pick(&scan, 0, MINUTE - 1) : 0);
            if (!stretch_agrees(&scan, &schedules, minute, at) ||
                !gate_agrees(&scan, &schedules, minute, reserve))
                fail_msg("%s at %s, reserving %dm", json_to_text(schedule), time_text(at).text,
                         reserve);
        }
    }
    free(scan.ticks);
    assert_true(compared > SCHEDULES * QUESTIONS * 9 / 10);
}

int main(void)
{
    return RUN_TABLE(cases, check);
}
