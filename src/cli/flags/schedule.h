/* A schedule and a moment, as flags give them. Errors are ERR_INPUT and name the flag. */
#pragma once

#include "cli/flags/options.h"
#include "gate/schedule/window.h"

/* --cron, --duration and --time-zone; and --at. */
extern const Flag schedule_flags[], at_flags[];

/* The checked {cron, duration, timeZone}, or NULL. */
json_t *schedule_of_flags(const Options *options, Err *err);
/* --at, or the present. */
bool instant_of_flags(const Options *options, Millis *out, Err *err);

/* {start, end}, where end is null if it never closes. */
json_t *window_json(Window window);
