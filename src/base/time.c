#include "base/time.h"

#include "base/str.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

/* Reads digits with an optional fraction, and moves *cursor past them. */
static bool read_decimal(const char **cursor, double *out)
{
    const char *at = *cursor;
    double value = 0, scale = 1;
    size_t digits = 0;
    for (; isdigit((unsigned char)*at); at++, digits++)
        value = value * 10 + (*at - '0');
    if (*at == '.') {
        for (at++; isdigit((unsigned char)*at); at++, digits++) {
            scale /= 10;
            value += (*at - '0') * scale;
        }
    }
    *cursor = at;
    *out = value;
    return digits > 0;
}

/* The unit at *cursor in nanoseconds, or 0. */
static double read_unit(const char **cursor)
{
    static const struct {
        const char *name;
        double nanoseconds;
    } units[] = {{"ns", 1},   {"us", 1e3}, {"\u00b5s", 1e3}, {"\u03bcs", 1e3},
                 {"ms", 1e6}, {"s", 1e9},  {"m", 60e9},      {"h", 3600e9}};
    for (size_t i = 0; i < COUNT(units); i++) {
        if (str_starts(*cursor, units[i].name)) {
            *cursor += strlen(units[i].name);
            return units[i].nanoseconds;
        }
    }
    return 0;
}

bool duration_parse(const char *text, Millis *out, Err *err)
{
    const char *cursor = text + (text[0] == '+');
    double total = 0;
    bool ok = *cursor != '\0';
    while (ok && *cursor && !str_eq(text + (text[0] == '+'), "0")) {
        double value;
        ok = read_decimal(&cursor, &value);
        double unit = read_unit(&cursor);
        ok = ok && unit > 0;
        total += value * unit;
    }
    if (!ok || !(total < 9.2e18)) /* Go's limit, about 292 years */
        return err_input(err, "\"%s\" is not a duration such as 90s or 1h30m", text);
    *out = (Millis)ceil(round(total) / 1e6);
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

bool time_parse(const char *text, Millis *out)
{
    struct tm parts = {0};
    const char *rest = text ? strptime(text, "%Y-%m-%dT%H:%M:%S", &parts) : NULL;
    double fraction = 0;
    if (!rest || (*rest == '.' && !read_decimal(&rest, &fraction)))
        return false;
    struct tm zone = {0};
    rest = strptime(rest, "%z", &zone);
    if (!rest || *rest)
        return false;
    *out = (timegm(&parts) - zone.tm_gmtoff) * SECOND + llround(fraction * SECOND);
    return true;
}

TimeText time_text(Millis instant)
{
    TimeText out = {""};
    time_t seconds = instant / SECOND;
    struct tm parts;
    if (gmtime_r(&seconds, &parts))
        strftime(out.text, sizeof out.text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return out;
}
