/* Schedules, read and laid over each other. */
#pragma once

#include "gate/schedule/period.h"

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
