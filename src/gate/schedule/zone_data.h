/* What a Zone holds: zone_file.c fills it in, and zone.c reads it. */
#pragma once

#include "gate/schedule/zone.h"

#define LARGEST_OFFSET (26 * HOUR)

typedef struct {
    enum { NTH_WEEKDAY, DAY_OF_YEAR, DAY_OF_COMMON_YEAR } form;
    int month, week, day;
    Millis time; /* after that day's midnight, on the clocks as they were before */
} YearlyChange;

/* The POSIX rule at the end of a TZif file, such as "CET-1CEST,M3.5.0,M10.5.0/3". */
typedef struct {
    Millis standard, daylight; /* offsets */
    bool has_daylight;
    YearlyChange begins, ends;
} ZoneRule;

bool zone_rule_parse(const char *text, ZoneRule *out);
ZoneSpan zone_rule_span(const ZoneRule *rule, Millis instant);

typedef struct {
    Millis at, offset;
} ZoneChange;

struct Zone {
    char *name;
    Millis first_offset;
    ZoneChange *changes; /* in order */
    size_t change_count;
    ZoneRule rule; /* from the last change on */
};
