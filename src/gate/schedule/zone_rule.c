/* The yearly rule that gives the offsets after the last change that a file lists. */
#include "gate/schedule/civil.h"
#include "gate/schedule/zone_data.h"

#include <ctype.h>
#include <string.h>

enum { MOST_OFFSET_HOURS = 24, MOST_CHANGE_HOURS = 167, FIRST_OF_MARCH = 60 };

static bool skip(const char **cursor, char wanted)
{
    bool found = **cursor == wanted;
    *cursor += found;
    return found;
}

static bool skip_abbreviation(const char **cursor)
{
    if (skip(cursor, '<')) {
        *cursor += strcspn(*cursor, ">");
        return skip(cursor, '>');
    }
    const char *start = *cursor;
    while (isalpha((unsigned char)**cursor))
        ++*cursor;
    return *cursor > start;
}

static bool read_number(const char **cursor, int least, int most, int *out)
{
    const char *start = *cursor;
    for (*out = 0; isdigit((unsigned char)**cursor) && *out <= most; ++*cursor)
        *out = *out * 10 + (**cursor - '0');
    return *cursor > start && *out >= least && *out <= most;
}

static bool read_time(const char **cursor, int most_hours, Millis *out)
{
    bool negative = !skip(cursor, '+') && skip(cursor, '-');
    int hours, minutes = 0, seconds = 0;
    if (!read_number(cursor, 0, most_hours, &hours) ||
        (skip(cursor, ':') && !read_number(cursor, 0, 59, &minutes)) ||
        (skip(cursor, ':') && !read_number(cursor, 0, 59, &seconds)))
        return false;
    *out = (negative ? -1 : 1) * (hours * HOUR + minutes * MINUTE + seconds * SECOND);
    return true;
}

/* POSIX counts westwards. */
static bool read_offset(const char **cursor, Millis *out)
{
    if (!read_time(cursor, MOST_OFFSET_HOURS, out))
        return false;
    *out = -*out;
    return true;
}

static bool read_change_day(const char **cursor, YearlyChange *out)
{
    if (skip(cursor, 'M')) {
        out->form = NTH_WEEKDAY;
        return read_number(cursor, 1, 12, &out->month) && skip(cursor, '.') &&
               read_number(cursor, 1, 5, &out->week) && skip(cursor, '.') &&
               read_number(cursor, 0, 6, &out->day);
    }
    out->form = skip(cursor, 'J') ? DAY_OF_COMMON_YEAR : DAY_OF_YEAR;
    return read_number(cursor, out->form == DAY_OF_COMMON_YEAR, 365, &out->day);
}

static bool read_change(const char **cursor, YearlyChange *out)
{
    out->time = 2 * HOUR;
    return skip(cursor, ',') && read_change_day(cursor, out) &&
           (!skip(cursor, '/') || read_time(cursor, MOST_CHANGE_HOURS, &out->time));
}

bool zone_rule_parse(const char *text, ZoneRule *out)
{
    *out = (ZoneRule){0};
    if (!skip_abbreviation(&text) || !read_offset(&text, &out->standard))
        return false;
    if (!*text)
        return true;
    out->has_daylight = true;
    out->daylight = out->standard + HOUR;
    return skip_abbreviation(&text) && (*text == ',' || read_offset(&text, &out->daylight)) &&
           read_change(&text, &out->begins) && read_change(&text, &out->ends) && !*text;
}

static int64_t day_of_change(const YearlyChange *change, int year)
{
    if (change->form == DAY_OF_YEAR)
        return date_to_days((Date){year, 1, 1}) + change->day;
    if (change->form == DAY_OF_COMMON_YEAR)
        return change->day < FIRST_OF_MARCH
                   ? date_to_days((Date){year, 1, 1}) + change->day - 1
                   : date_to_days((Date){year, 3, 1}) + change->day - FIRST_OF_MARCH;
    int64_t first = date_to_days((Date){year, change->month, 1});
    int after = (change->day - weekday_of_days(first) + 7) % 7 + (change->week - 1) * 7;
    /* The fifth stands for the last. */
    return first + (after < days_in_month(year, change->month) ? after : after - 7);
}

ZoneSpan zone_rule_span(const ZoneRule *rule, Millis instant)
{
    if (!rule->has_daylight)
        return (ZoneSpan){rule->standard, NEVER};
    int this_year = date_of_days(floor_div(instant, DAY)).year;
    ZoneSpan span = {rule->standard, date_to_days((Date){this_year + 2, 1, 1}) * DAY};
    Millis latest = INT64_MIN;
    for (int year = this_year - 1; year <= this_year + 1; year++) {
        const struct {
            Millis at, offset;
        } changes[] = {
            {day_of_change(&rule->begins, year) * DAY + rule->begins.time - rule->standard,
             rule->daylight},
            {day_of_change(&rule->ends, year) * DAY + rule->ends.time - rule->daylight,
             rule->standard},
        };
        for (size_t i = 0; i < COUNT(changes); i++) {
            if (changes[i].at > instant) {
                span.until = MIN(span.until, changes[i].at);
            } else if (changes[i].at >= latest) {
                latest = changes[i].at;
                span.offset = changes[i].offset;
            }
        }
    }
    return span;
}
