#include "base/str.h"
#include "gate/schedule/civil.h"
#include "gate/schedule/cron.h"

#include <ctype.h>
#include <strings.h>

#define BLANKS " \t\r\n"

enum { MINUTES, HOURS, DAYS, MONTHS, WEEKDAYS, FIELD_COUNT };
enum { LEAP_YEAR = 2000, SECOND_SUNDAY = 7, NAME_LEN = 3, LONGEST_LINE = 1024 };

typedef struct {
    const char *title;
    int least, most;
    const char *names; /* of the values from the least on */
} Field;

static const Field fields[FIELD_COUNT] = {
    [MINUTES] = {"minute", 0, 59, ""},
    [HOURS] = {"hour", 0, 23, ""},
    [DAYS] = {"day of month", 1, 31, ""},
    [MONTHS] = {"month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
    [WEEKDAYS] = {"day of week", 0, SECOND_SUNDAY, "sunmontuewedthufrisat"},
};

static const struct {
    const char *name, *line;
} shorthands[] = {
    {"@hourly", "0 * * * *"},   {"@daily", "0 0 * * *"},   {"@midnight", "0 0 * * *"},
    {"@weekly", "0 0 * * 0"},   {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"},
    {"@annually", "0 0 1 1 *"},
};

static bool read_number(const char *text, int least, int most, int *out)
{
    int64_t number;
    if (!isdigit((unsigned char)*text) || !str_to_int(text, &number) || number < least ||
        number > most)
        return false;
    *out = (int)number;
    return true;
}

static bool read_value(const Field *field, const char *text, int *out, Err *err)
{
    for (const char *name = field->names; *name && strlen(text) == NAME_LEN; name += NAME_LEN) {
        if (strncasecmp(text, name, NAME_LEN) == 0) {
            *out = field->least + (int)(name - field->names) / NAME_LEN;
            return true;
        }
    }
    return read_number(text, field->least, field->most, out) ||
           err_input(err, "\"%s\" is not a number from %d to %d%s%.3s", text, field->least,
                     field->most, *field->names ? " or a name such as " : "", field->names);
}

/* "*", "5" or "1-5", each with an optional "/step". Cuts text up. */
static bool read_item(const Field *field, char *text, uint64_t *set, bool *unrestricted, Err *err)
{
    char *range = strsep(&text, "/");
    const char *step_text = text;
    int step = 1, first = field->least, last = field->most;
    int most_step = field->most - field->least + 1;
    if (step_text && !read_number(step_text, 1, most_step, &step))
        return err_input(err, "the step \"%s\" is not a number from 1 to %d", step_text, most_step);
    /* Only a range that names its end reaches Sunday as 7, so that 1/2 is three days. */
    bool is_weekday = field == &fields[WEEKDAYS];
    if (str_eq(range, "*") || str_eq(range, "?")) {
        *unrestricted |= step == 1;
    } else {
        const char *from = strsep(&range, "-"), *to = range;
        if (!read_value(field, from, &first, err) || (to && !read_value(field, to, &last, err)))
            return false;
        if (!to)
            last = step_text ? MAX(first, last - is_weekday) : first;
        if (is_weekday && last == 0 && first > 0)
            last = SECOND_SUNDAY;
        if (is_weekday && first == SECOND_SUNDAY && last < first)
            first = 0;
        if (first > last)
            return err_input(err, "the range %s-%s runs backwards", from, to);
    }
    for (int value = first; value <= last; value += step)
        *set |= (uint64_t)1 << (is_weekday ? value % 7 : value);
    return true;
}

static bool read_fields(const char *line, Cron *out, Err *err)
{
    AUTO_FREE char *copy = xstrdup(line);
    char *words[FIELD_COUNT], *rest;
    size_t count = 0;
    for (char *word = strtok_r(copy, BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest))
        if (count++ < FIELD_COUNT)
            words[count - 1] = word;
    if (count != FIELD_COUNT)
        return err_input(err,
                         "\"%s\" has %zu field%s, not the five of minute, hour, day of month, "
                         "month and day of week",
                         line, count, str_plural(count));
    uint64_t *sets[] = {&out->minutes, &out->hours, &out->days, &out->months, &out->weekdays};
    bool unrestricted[FIELD_COUNT] = {0};
    for (size_t i = 0; i < FIELD_COUNT; i++)
        while (words[i])
            if (!read_item(&fields[i], strsep(&words[i], ","), sets[i], &unrestricted[i], err))
                return err_wrap(err, "%s", fields[i].title);
    out->either_day = !unrestricted[DAYS] && !unrestricted[WEEKDAYS];
    return true;
}

static bool read_zone(char **line, char zone[CRON_ZONE_SIZE], Err *err)
{
    zone[0] = '\0';
    if (!str_starts(*line, "CRON_TZ=") && !str_starts(*line, "TZ="))
        return true;
    char *name = strchr(*line, '=') + 1;
    size_t len = strcspn(name, BLANKS);
    if (len == 0 || len >= CRON_ZONE_SIZE)
        return err_input(err, "CRON_TZ= must be followed by a time zone such as Europe/Berlin");
    memcpy(zone, name, len);
    zone[len] = '\0';
    *line = str_trim(name + len);
    return true;
}

static bool read_shorthand(const char *name, Cron *out, Err *err)
{
    for (size_t i = 0; i < COUNT(shorthands); i++)
        if (strcasecmp(name, shorthands[i].name) == 0)
            return read_fields(shorthands[i].line, out, err);
    return err_input(err, "\"%s\" is not @hourly, @daily, @weekly, @monthly or @yearly", name);
}

static bool can_match(const Cron *cron)
{
    for (int month = 1; month <= 12; month++)
        if (cron->months >> month & 1 &&
            __builtin_ctzll(cron->days) <= days_in_month(LEAP_YEAR, month))
            return true;
    return cron->either_day;
}

static int widest_gap(uint64_t set)
{
    int widest = 0;
    for (uint64_t rest; (rest = set & (set - 1)); set = rest)
        widest = MAX(widest, __builtin_ctzll(rest) - __builtin_ctzll(set));
    return widest;
}

static void measure_gaps(Cron *cron)
{
    int spread = 63 - __builtin_clzll(cron->minutes) - __builtin_ctzll(cron->minutes);
    cron->widest_in_hour = widest_gap(cron->minutes) * MINUTE;
    cron->widest_in_day =
        MAX(cron->widest_in_hour, widest_gap(cron->hours) * HOUR - spread * MINUTE);
}

bool cron_parse(const char *line, Cron *out, char zone[CRON_ZONE_SIZE], Err *err)
{
    *out = (Cron){0};
    if (strlen(line) > LONGEST_LINE)
        return err_input(err, "the line is longer than %d bytes", LONGEST_LINE);
    AUTO_FREE char *copy = xstrdup(line);
    char *text = str_trim(copy);
    if (!read_zone(&text, zone, err) ||
        !(text[0] == '@' ? read_shorthand : read_fields)(text, out, err))
        return false;
    if (!can_match(out))
        return err_input(err, "\"%s\" never matches: none of its months has such a day", text);
    measure_gaps(out);
    return true;
}
