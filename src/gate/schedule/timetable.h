/* Schedules, read and laid over each other. */
#pragma once

#include "gate/schedule/cron.h"
#include "gate/schedule/window.h"

/* One window or freeze of a schedule. */
typedef struct {
    bool recurs;
    Cron cron; /* if it recurs */
    Millis duration;
    Window once; /* if it does not */
    const Zone *zone;
    const char *reason; /* borrowed from the schedule; may be NULL */
} Period;

typedef struct {
    Period *items;
    size_t count;
} Periods;

/* Zero is always open. It borrows from the schedules. */
typedef struct {
    Periods windows, freezes;
} Timetable;

/* Errors are ERR_INPUT, and name the schedule and the field. Free *out in either case. */
bool timetable_read(const Schedules *schedules, bool ignore_windows, Timetable *out, Err *err);
void timetable_free(Timetable *timetable);
#define AUTO_TIMETABLE CLEANUP(timetable_free)

/* The zone in which to tell its times: that of the first window, or else of the first freeze. */
const Zone *timetable_zone(const Timetable *timetable);
