#include "base/time.h"

#include "base/str.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

/* Go's limit, about 292 years. */
#define MAX_NANOSECONDS ((int64_t)9200000000000000000)
#define NANOSECONDS_PER_MILLI 1000000

/* Reads digits with an optional fraction, and moves *cursor past them. The whole part is kept
 * apart, because a double cannot count the nanoseconds of a few months. */
static bool read_decimal(const char **cursor, int64_t *whole, double *fraction)
{
    const char *at = *cursor;
    size_t digits = 0;
    *whole = 0;
    *fraction = 0;
    for (; isdigit((unsigned char)*at); at++, digits++) {
        if (*whole > MAX_NANOSECONDS / 10)
            return false;
        *whole = *whole * 10 + (*at - '0');
    }
    if (*at == '.') {
        double scale = 1;
        for (at++; isdigit((unsigned char)*at); at++, digits++) {
            scale /= 10;
            *fraction += (*at - '0') * scale;
        }
    }
    *cursor = at;
    return digits > 0;
}

/* The unit at *cursor in nanoseconds, or 0. */
static int64_t read_unit(const char **cursor)
{
    static const struct {
        const char *name;
        int64_t nanoseconds;
    } units[] = {{"ns", 1},       {"us", 1000},      {"\u00b5s", 1000},  {"\u03bcs", 1000},
                 {"ms", 1000000}, {"s", 1000000000}, {"m", 60000000000}, {"h", 3600000000000}};
    for (size_t i = 0; i < COUNT(units); i++) {
        if (str_starts(*cursor, units[i].name)) {
            *cursor += strlen(units[i].name);
            return units[i].nanoseconds;
        }
    }
    return 0;
}

/* Adds one number with its unit to *nanoseconds. */
static bool read_term(const char **cursor, int64_t *nanoseconds)
{
    int64_t whole;
    double fraction;
    if (!read_decimal(cursor, &whole, &fraction))
        return false;
    int64_t unit = read_unit(cursor);
    if (unit == 0 || whole > (MAX_NANOSECONDS - *nanoseconds) / unit)
        return false;
    *nanoseconds += whole * unit + llround(fraction * (double)unit);
    return *nanoseconds <= MAX_NANOSECONDS;
}

bool duration_parse(const char *text, Millis *out, Err *err)
{
    const char *cursor = text + (text[0] == '+');
    int64_t nanoseconds = 0;
    if (!str_eq(cursor, "0")) {
        do {
            if (!read_term(&cursor, &nanoseconds))
                return err_input(err, "\"%s\" is not a duration such as 90s or 1h30m", text);
        } while (*cursor);
    }
    *out = (nanoseconds + NANOSECONDS_PER_MILLI - 1) / NANOSECONDS_PER_MILLI;
    return true;
}

TimeText duration_text(Millis duration)
{
    TimeText out = {""};
    size_t size = sizeof out.text, len = 0;
    if (duration > 0 && duration < SECOND) {
        snprintf(out.text, size, "%" PRId64 "ms", duration);
        return out;
    }
    duration = MAX(duration, 0);
    if (duration >= HOUR)
        len += (size_t)snprintf(out.text, size, "%" PRId64 "h", duration / HOUR);
    if (duration % HOUR >= MINUTE)
        len += (size_t)snprintf(out.text + len, size - len, "%dm", (int)(duration % HOUR / MINUTE));
    if (duration % MINUTE || len == 0)
        snprintf(out.text + len, size - len, "%gs", (double)(duration % MINUTE) / SECOND);
    return out;
}

/* Whether text begins with the given shape, in which 9 stands for any digit. */
static bool has_shape(const char *text, const char *shape)
{
    for (; *shape; text++, shape++)
        if (*shape == '9' ? !isdigit((unsigned char)*text) : *text != *shape)
            return false;
    return true;
}

static int number_at(const char *text, size_t digits)
{
    int value = 0;
    for (size_t i = 0; i < digits; i++)
        value = value * 10 + (text[i] - '0');
    return value;
}

/* "Z" or "+01:00", and nothing after it. */
static bool read_offset(const char *text, Millis *out)
{
    *out = 0;
    if (str_eq(text, "Z"))
        return true;
    if ((!has_shape(text, "+99:99") && !has_shape(text, "-99:99")) || text[6])
        return false;
    int hours = number_at(text + 1, 2), minutes = number_at(text + 4, 2);
    *out = (text[0] == '-' ? -1 : 1) * (hours * HOUR + minutes * MINUTE);
    return hours < 24 && minutes < 60;
}

bool time_parse(const char *text, Millis *out)
{
    static const char shape[] = "9999-99-99T99:99:99", spaced[] = "9999-99-99 99:99:99";
    if (!text || !(has_shape(text, shape) || has_shape(text, spaced)))
        return false;
    const struct tm given = {
        .tm_year = number_at(text, 4) - 1900,
        .tm_mon = number_at(text + 5, 2) - 1,
        .tm_mday = number_at(text + 8, 2),
        .tm_hour = number_at(text + 11, 2),
        .tm_min = number_at(text + 14, 2),
        .tm_sec = number_at(text + 17, 2),
    };
    struct tm carried = given; /* timegm turns 30 February into a day of March */
    Millis instant = timegm(&carried) * SECOND;
    if (carried.tm_mon != given.tm_mon || given.tm_hour > 23 || given.tm_min > 59 ||
        given.tm_sec > 59)
        return false;
    const char *rest = text + strlen(shape);
    if (has_shape(rest, ".9")) {
        Millis weight = SECOND;
        for (rest++; isdigit((unsigned char)*rest); rest++) {
            weight /= 10;
            instant += (*rest - '0') * weight;
        }
    }
    Millis offset;
    /* YAML's timestamps may have a space before the zone too. */
    if (!read_offset(rest + (text[10] == ' ' && *rest == ' '), &offset))
        return false;
    *out = instant - offset;
    return true;
}

TimeText time_text(Millis instant)
{
    TimeText out = {""};
    time_t seconds = instant / SECOND - (instant % SECOND < 0);
    struct tm parts;
    if (gmtime_r(&seconds, &parts))
        strftime(out.text, sizeof out.text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return out;
}
