/* A schedule, as flags give it. Errors are ERR_INPUT and name the flag. */
#pragma once

#include "cli/flags/options.h"
#include "gate/schedule/window.h"

typedef struct {
    const char *cron, *duration, *time_zone;
} ScheduleFlags;

extern const Flag schedule_flags[];

/* The checked {cron, duration, timeZone}, or NULL. */
json_t *schedule_of_flags(const ScheduleFlags *flags, Err *err);
