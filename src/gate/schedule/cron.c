#include "gate/schedule/cron.h"

#include "gate/schedule/civil.h"

#define ALL_DAYS ((uint64_t)0xfffffffe)
#define ALL_MONTHS ((uint64_t)0x1ffe)
#define ALL_WEEKDAYS ((uint64_t)0x7f)

enum { NONE = -1 };

static int first_from(uint64_t set, int least)
{
    return set >> least ? least + __builtin_ctzll(set >> least) : NONE;
}

static int last_of(uint64_t set)
{
    return 63 - __builtin_clzll(set);
}

/* The matching days of the month that begins on day `first`, as a set. */
static uint64_t days_of_month(const Cron *cron, Date date, int64_t first)
{
    if (!(cron->months >> date.month & 1))
        return 0;
    uint64_t weeks = 0;
    for (int week = 0; week < 6; week++)
        weeks |= cron->weekdays << 7 * week;
    uint64_t by_weekday = weeks >> weekday_of_days(first) << 1;
    uint64_t existing = ((uint64_t)2 << days_in_month(date.year, date.month)) - 2;
    return (cron->either_day ? cron->days | by_weekday : cron->days & by_weekday) & existing;
}

/* It ends, as cron_parse refuses lines that never match. */
static int64_t first_day_from(const Cron *cron, int64_t day)
{
    for (;;) {
        Date date = date_of_days(day);
        int64_t first = day - date.day + 1;
        int found = first_from(days_of_month(cron, date, first), date.day);
        if (found != NONE)
            return first + found - 1;
        day = first + days_in_month(date.year, date.month);
    }
}

static Millis first_time_from(const Cron *cron, int hour, int minute)
{
    if (cron->hours >> hour & 1 && first_from(cron->minutes, minute) != NONE)
        return hour * HOUR + first_from(cron->minutes, minute) * MINUTE;
    int later = first_from(cron->hours, hour + 1);
    return later == NONE ? NONE : later * HOUR + first_from(cron->minutes, 0) * MINUTE;
}

Millis cron_next(const Cron *cron, Millis after)
{
    Millis from = (floor_div(after, MINUTE) + 1) * MINUTE;
    int64_t today = floor_div(from, DAY), day = first_day_from(cron, today);
    if (day == today) {
        int minute = (int)((from - today * DAY) / MINUTE);
        Millis time = first_time_from(cron, minute / 60, minute % 60);
        if (time != NONE)
            return today * DAY + time;
        day = first_day_from(cron, today + 1);
    }
    return day * DAY + first_time_from(cron, 0, 0);
}

static bool matches_every_day(const Cron *cron)
{
    bool days = cron->days == ALL_DAYS, weekdays = cron->weekdays == ALL_WEEKDAYS;
    return cron->months == ALL_MONTHS && (cron->either_day ? days || weekdays : days && weekdays);
}

bool cron_is_weekly(const Cron *cron)
{
    return cron->months == ALL_MONTHS && cron->days == ALL_DAYS;
}

/* The furthest match before limit that a run through `match` reaches, as the gaps alone tell. */
static Millis leap(const Cron *cron, Millis match, Millis reach, Millis limit)
{
    Millis last_in_hour = last_of(cron->minutes) * MINUTE;
    Millis last_in_day = last_of(cron->hours) * HOUR + last_in_hour;
    if (reach >= cron->widest_in_day) {
        Millis overnight = DAY - last_in_day + first_time_from(cron, 0, 0);
        bool endless = reach >= overnight && matches_every_day(cron);
        Millis last = floor_div(endless ? limit - DAY : match, DAY) * DAY + last_in_day;
        if (last >= match && last < limit)
            return last;
    }
    Millis last = floor_div(match, HOUR) * HOUR + last_in_hour;
    return reach >= cron->widest_in_hour && last < limit ? last : match;
}

Millis cron_run_end(const Cron *cron, Millis first, Millis reach, Millis limit)
{
    for (Millis last = first;;) {
        last = leap(cron, last, reach, limit);
        Millis next = cron_next(cron, last);
        if (next - last > reach || next >= limit)
            return last;
        last = next;
    }
}
