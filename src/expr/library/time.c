/* Timestamps and durations, in nanoseconds and with the ranges that they have in Go. */
#include "base/time.h"
#include "base/str.h"
#include "expr/library/library.h"

#include <time.h>

#define DIGITS "0123456789"
#define FIRST_SECOND INT64_C(-62135596800) /* of the year 1 */
#define LAST_SECOND INT64_C(253402300799)  /* of the year 9999 */

static Value out_of_range(Eval *eval)
{
    return value_error(eval, "the time is out of range");
}

static Value timestamp_at(Eval *eval, int64_t seconds, int64_t nanos)
{
    int64_t carry = nanos / NANOS - (nanos % NANOS < 0);
    if (seconds < FIRST_SECOND - carry || seconds > LAST_SECOND - carry)
        return out_of_range(eval);
    return (Value){CEL_TIMESTAMP, .nanos = (int32_t)(nanos - carry * NANOS),
                   .integer = seconds + carry};
}

/* What a fraction such as ".5" is of unit; 0 if there is none here. */
static int64_t read_fraction(const char *at, int64_t unit)
{
    int64_t sum = 0;
    size_t count = *at == '.' ? strspn(at + 1, DIGITS) : 0;
    while (count--)
        sum = (sum + (at[1 + count] - '0') * unit) / 10;
    return sum;
}

static Value to_timestamp(const Call *call)
{
    Value from = call->args[0];
    if (from.type != CEL_STRING)
        return timestamp_at(call->eval, from.integer, from.type == CEL_INT ? 0 : from.nanos);
    AUTO_FREE char *text = xstrndup(from.text, from.len);
    Millis instant;
    if (strlen(text) != from.len || !time_parse(text, &instant) || text[10] != 'T')
        return value_error(call->eval, "the string is not a time as in RFC 3339");
    int64_t nanos = read_fraction(text + strlen("2006-01-02T15:04:05"), NANOS);
    return timestamp_at(call->eval, (instant - nanos / 1000000) / SECOND, nanos);
}

/* Adds one term, such as "1.5h", and moves *at past it. */
static bool add_term(const char **at, int64_t *sum)
{
    static const struct {
        const char *name;
        int64_t nanos;
    } units[] = {{"ns", 1},       {"us", 1000}, {"µs", 1000},      {"μs", 1000},
                 {"ms", 1000000}, {"s", NANOS}, {"m", 60 * NANOS}, {"h", 3600 * NANOS}};
    const char *start = *at, *point = start + strspn(start, DIGITS);
    const char *unit = *point == '.' ? point + 1 + strspn(point + 1, DIGITS) : point;
    if (unit - start == (*point == '.'))
        return false;
    for (size_t i = 0; i < COUNT(units); i++) {
        if (strncmp(unit, units[i].name, strlen(units[i].name)) != 0)
            continue;
        *at = unit + strlen(units[i].name);
        int64_t whole;
        return !__builtin_mul_overflow(strtoull(start, NULL, 10), units[i].nanos, &whole) &&
               !__builtin_add_overflow(*sum, whole, sum) &&
               !__builtin_add_overflow(*sum, read_fraction(point, units[i].nanos), sum);
    }
    return false;
}

static Value to_duration(const Call *call)
{
    Value from = call->args[0];
    if (from.type == CEL_DURATION)
        return from;
    AUTO_FREE char *text = xstrndup(from.text, from.len);
    const char *at = text + (*text == '-' || *text == '+');
    int64_t sum = 0;
    bool valid = *at && strlen(text) == from.len;
    if (!str_eq(at, "0"))
        while (valid && *at)
            valid = add_term(&at, &sum);
    return valid ? (Value){CEL_DURATION, .integer = *text == '-' ? -sum : sum}
                 : value_error(call->eval, "the string is not a duration of up to 292 years");
}

Value time_arithmetic(const Call *call)
{
    bool adds = *call->name == '+', swap = adds && call->args[1].type == CEL_TIMESTAMP;
    Value a = call->args[swap], b = call->args[!swap], out = {.type = CEL_DURATION};
    int sign = adds ? 1 : -1;
    bool overflows;
    if (a.type == CEL_TIMESTAMP && b.type == CEL_DURATION)
        return timestamp_at(call->eval, a.integer + sign * (b.integer / NANOS),
                            a.nanos + sign * (b.integer % NANOS));
    if (a.type == CEL_DURATION && b.type == CEL_DURATION)
        overflows = adds ? __builtin_add_overflow(a.integer, b.integer, &out.integer)
                         : __builtin_sub_overflow(a.integer, b.integer, &out.integer);
    else if (!adds && a.type == b.type)
        overflows = __builtin_mul_overflow(a.integer - b.integer, NANOS, &out.integer) ||
                    __builtin_add_overflow(out.integer, a.nanos - b.nanos, &out.integer);
    else
        return call_mismatch(call);
    return overflows ? out_of_range(call->eval) : out;
}

/* Named zones would need files, and an expression has no clock to use them with. */
static bool read_offset(Value zone, int64_t *seconds)
{
    AUTO_FREE char *name = xstrndup(zone.text, zone.len);
    AUTO_FREE char *epoch =
        xasprintf("1970-01-01T00:00:00%s%s", *name == '-' || *name == '+' ? "" : "+",
                  str_eq(name, "UTC") ? "00:00" : name);
    Millis instant = 0;
    bool valid = time_parse(epoch, &instant);
    *seconds = -instant / SECOND;
    return valid;
}

static Value time_part(const Call *call)
{
    Value of = call->args[0];
    int64_t offset = 0;
    if (call->count == 2 && !read_offset(call->args[1], &offset))
        return value_error(call->eval, "the time zone must be UTC or an offset such as +01:00");
    struct tm at;
    gmtime_r(&(time_t){of.type == CEL_TIMESTAMP ? of.integer + offset : 0}, &at);
    const struct {
        const char *name;
        int of_timestamp;
        int64_t unit;
    } parts[] = {
        {"getFullYear", at.tm_year + 1900, 1},
        {"getMonth", at.tm_mon, 1},
        {"getDate", at.tm_mday, 1},
        {"getDayOfMonth", at.tm_mday - 1, 1},
        {"getDayOfWeek", at.tm_wday, 1},
        {"getDayOfYear", at.tm_yday, 1},
        {"getHours", at.tm_hour, 3600 * NANOS},
        {"getMinutes", at.tm_min, 60 * NANOS},
        {"getSeconds", at.tm_sec, NANOS},
        {"getMilliseconds", of.nanos / 1000000, 1000000},
    };
    size_t i = 0;
    while (i + 1 < COUNT(parts) && !str_eq(parts[i].name, call->name))
        i++;
    return INT_VALUE(of.type == CEL_TIMESTAMP ? parts[i].of_timestamp : of.integer / parts[i].unit);
}

const Function time_functions[] = {
    {"timestamp", "s i T", to_timestamp},
    {"duration", "s D", to_duration},
    {"getFullYear", ".T .Ts", time_part},
    {"getMonth", ".T .Ts", time_part},
    {"getDate", ".T .Ts", time_part},
    {"getDayOfMonth", ".T .Ts", time_part},
    {"getDayOfWeek", ".T .Ts", time_part},
    {"getDayOfYear", ".T .Ts", time_part},
    {"getHours", ".T .Ts .D", time_part},
    {"getMinutes", ".T .Ts .D", time_part},
    {"getSeconds", ".T .Ts .D", time_part},
    {"getMilliseconds", ".T .Ts .D", time_part},
    {0},
};
