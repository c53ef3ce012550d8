/* A time zone's offsets from UTC. */
#pragma once

#include "base/time.h"

typedef struct Zone Zone;

/* Gives a zone that lives as long as the process, or NULL with an ERR_INPUT. See io/zones.h. */
typedef const Zone *ZoneFn(const char *name, Err *err);

/* From the bytes of a TZif file (RFC 8536). NULL with an ERR_INPUT if they are not one. */
Zone *zone_parse(const char *name, const void *bytes, size_t len, Err *err);
void zone_free(Zone *zone);
/* It needs no tzdata. */
const Zone *zone_utc(void);
const char *zone_name(const Zone *zone);

/* A local time is counted like an instant: it is the instant plus the offset. */
typedef struct {
    Millis offset;
    Millis until; /* the offset holds at least up to here; may be NEVER */
} ZoneSpan;

ZoneSpan zone_span(const Zone *zone, Millis instant);
/* The first instant at which the clocks show that local time, or have jumped past it. */
Millis zone_first_instant(const Zone *zone, Millis local);
/* The latest local time that the clocks have shown by then. After they were put back, it is ahead
 * of what they show. */
Millis zone_latest_local(const Zone *zone, Millis instant);

typedef struct {
    char text[128];
} LocalText;

/* "Tuesday 2027-03-16 22:00 Europe/Berlin", with seconds if there are any. */
LocalText zone_time_text(const Zone *zone, Millis instant);
