/* The time gate: windows in which a change may start, and freezes in which it may not. */
#pragma once

#include "base/json.h"
#include "gate/gate.h"
#include "gate/schedule/zone.h"

/* Each is {cron, duration, timeZone, windows, freezes}, or NULL. The first that has any window
 * gives the windows, and with none it is always open. The freezes of all of them hold. */
typedef struct {
    const json_t *release; /* spec.schedule, or a command's flags */
    const json_t *content; /* fleet.yaml */
    const json_t *cluster; /* spec.deploymentSchedule */
    ZoneFn *zones;
} Schedules;

/* Errors are ERR_INPUT and begin with the field: "windows[1].cron: ...". */
bool schedule_check(const json_t *schedule, ZoneFn *zones, Err *err);

/* [start, end). end is NEVER if it does not close. */
typedef struct {
    Millis start, end;
} Window;

/* The first open stretch that ends after `at`, with windows that touch joined and freezes cut out.
 * If there is none, out->start is NEVER. One that has always been open starts at `at`. */
bool window_next(const Schedules *schedules, Millis at, Window *out, Err *err);

/* Go if it is open now and for `reserve` more; then look_again is NEVER. Otherwise:
 * - Wait, REASON_WAITING_FOR_WINDOW, with look_again at the next opening that is long enough. The
 *   message gives that time in the schedule's zone, and any freeze with its reason. It does not
 *   change as time passes, as it goes into a status.
 * - Stop, REASON_WINDOW_TOO_SHORT with both figures, or REASON_INVALID_SCHEDULE if a schedule is
 *   invalid or never opens. If the schedule is too dense to search to its end, look_again is
 *   where the search stopped.
 * With ignore_windows only freezes close it, and so does a freeze that cannot be read. */
Gate window_gate(const Schedules *schedules, Millis reserve, bool ignore_windows, Millis now);
