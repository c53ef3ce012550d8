/* In whatever reads as a TZif file, local times and instants lead back to each other. */
#include "gate/schedule/zone.h"
#include "gate/schedule/civil.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Err err;
    Zone *zone = zone_parse("input", data, size, &err);
    Millis at = -100 * 365 * DAY;
    for (int i = 0; zone && i < 40 && at != NEVER; i++) {
        ZoneSpan span = zone_span(zone, at);
        Millis latest = zone_latest_local(zone, at);
        assert(span.until > at && latest >= at + span.offset);
        assert(zone_first_instant(zone, latest) <= at);
        assert(zone_first_instant(zone, latest + 1) > at);
        at = span.until;
    }
    zone_free(zone);
    return 0;
}
