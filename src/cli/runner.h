/* Drives one Sync for a command: the host that steps it, waits for it and shows it. */
#pragma once

#include "base/map.h"
#include "cli/connection.h"
#include "cli/progress.h"

/* Zero is closed. It must not move while open. */
typedef struct {
    const Options *options;
    Connection connection;
    Inventory *inventory;
    SyncHost host;
    Sync *sync; /* the caller makes it, with host; the runner frees it */
    Progress *progress;
    Map changed;     /* the names of the objects in a change */
    json_t *changes; /* kept only for -o json */
    Signal wakeup;
    bool woken;
} Runner;

/* Opens the inventory of options->name. Sends nothing. */
bool runner_open(Runner *runner, const Options *options, LiveMode mode, Err *err);
void runner_close(Runner *runner);
#define AUTO_RUNNER CLEANUP(runner_close)

/* Steps until Go or Stop, and shows progress under that verb until runner_finish. */
Gate runner_sync(Runner *runner, const char *verb);
/* Go once nothing is worse than Suspended; Stop when waiting cannot help, or is cut short. */
Gate runner_await_health(Runner *runner);
/* Reports the end, as text or JSON, whether or not a sync began. summary is for Go. */
Outcome runner_finish(Runner *runner, const Gate *gate, const char *summary);
