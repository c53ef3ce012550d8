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
    Stretches open, frozen; /* as stretches_find gives them */
    Window next;            /* the opening around now or after it */
    Window following;       /* the one after that */
} Week;

/* The first window after `at` in which something that needs `reserve` of it can still start. */
bool opening_next(const Schedules *schedules, Millis reserve, Millis at, Window *out, Err *err);
/* In order of their starts. What is open is cut to the extent, and a freeze keeps its own dates.
 * Free the items of both in either case. */
bool stretches_find(const Schedules *schedules, Window extent, Stretches *open, Stretches *frozen,
                    Err *err);

/* zone may be NULL, for the schedule's own. Free *out in either case. */
bool week_make(const Schedules *schedules, Millis reserve, const Zone *zone, Millis now, Week *out,
               Err *err);
void week_free(Week *week);

/* The instants of so many local hours, which daylight saving may lengthen or leave out. */
Window week_part(const Week *week, Millis after_first_midnight, Millis length);
