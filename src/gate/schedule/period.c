#include "gate/schedule/period.h"

#include "gate/schedule/civil.h"

#define LONGEST_RUN (400 * DAY)

Window period_next(const Period *period, Millis at)
{
    if (!period->recurs)
        return period->once.end > at ? period->once : (Window){NEVER, NEVER};
    /* A match starts when the clocks first reach it: so after a gap, and once if it is repeated. */
    const Zone *zone = period->zone;
    Millis first = cron_next(&period->cron, zone_latest_local(zone, at - period->duration));
    Millis start = zone_first_instant(zone, first);
    /* While the offset holds, matches are as far apart in elapsed time as on the clocks. */
    ZoneSpan span = zone_span(zone, start);
    Millis limit = MIN(span.until, start + LONGEST_RUN) + span.offset;
    Millis last = cron_run_end(&period->cron, first, period->duration, limit);
    return (Window){start, MAX(start, last - span.offset) + period->duration};
}
