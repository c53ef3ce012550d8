#include "gate/schedule/civil.h"
#include "gate/schedule/zone_data.h"

#include <stdio.h>

const Zone *zone_utc(void)
{
    static const Zone utc = {.name = "UTC"};
    return &utc;
}

const char *zone_name(const Zone *zone)
{
    return zone->name;
}

ZoneSpan zone_span(const Zone *zone, Millis instant)
{
    size_t passed = 0, end = zone->change_count;
    while (passed < end) {
        size_t middle = passed + (end - passed) / 2;
        if (zone->changes[middle].at <= instant)
            passed = middle + 1;
        else
            end = middle;
    }
    if (passed == zone->change_count)
        return zone_rule_span(&zone->rule, instant);
    return (ZoneSpan){passed ? zone->changes[passed - 1].offset : zone->first_offset,
                      zone->changes[passed].at};
}

Millis zone_first_instant(const Zone *zone, Millis local)
{
    for (Millis from = local - LARGEST_OFFSET;;) {
        ZoneSpan span = zone_span(zone, from);
        if (local - span.offset < span.until)
            return MAX(from, local - span.offset);
        from = span.until;
    }
}

Millis zone_latest_local(const Zone *zone, Millis instant)
{
    Millis latest = INT64_MIN;
    for (Millis from = instant - 2 * LARGEST_OFFSET; from <= instant;) {
        ZoneSpan span = zone_span(zone, from);
        latest = MAX(latest, MIN(instant, span.until - 1) + span.offset);
        from = span.until;
    }
    return latest;
}

LocalText zone_time_text(const Zone *zone, Millis instant)
{
    struct tm local = local_fields(instant + zone_span(zone, instant).offset);
    LocalText out;
    size_t len =
        strftime(out.text, sizeof out.text, local.tm_sec ? "%A %F %T" : "%A %F %R", &local);
    snprintf(out.text + len, sizeof out.text - len, " %s", zone->name);
    return out;
}
