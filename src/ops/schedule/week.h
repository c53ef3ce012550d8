/* Seven days of a schedule, from the start of today: what a calendar shows. */
#pragma once

#include "gate/schedule/window.h"

enum { WEEK_DAYS = 7 };

typedef struct {
    Window window;
    const char *reason; /* of a freeze; borrowed from the schedule, and may be NULL */
} Stretch;

typedef struct {
    Stretch *items;
    size_t count;
} Stretches;

/* Zero is empty. */
typedef struct {
    const Zone *zone;
    Millis now;
    Millis first_midnight; /* a local time */
    Window extent;
    Stretches open, frozen; /* cut to the extent, in order of their starts */
    Window next;            /* the open stretch around now or after it, as window_next gives it */
    Window following;       /* the one after that */
} Week;

/* zone may be NULL, for the schedule's own. Free *out in either case. */
bool week_make(const Schedules *schedules, const Zone *zone, Millis now, Week *out, Err *err);
void week_free(Week *week);

/* The instants of so many local hours, which daylight saving may lengthen or leave out. */
Window week_part(const Week *week, Millis after_first_midnight, Millis length);
