/* Drives one Sync for a command: the host that steps it, waits for it and shows it. */
#pragma once

#include "base/map.h"
#include "cli/flags/window.h"
#include "cli/term/outcome.h"
#include "cli/term/progress.h"
#include "ops/kube/release.h"

/* Zero is closed. It must not move while open. */
typedef struct {
    const RunOptions *options;
    Connection connection;
    Inventory *inventory;
    SyncHost host;
    Sync *sync; /* the caller makes it, with host; the runner frees it */
    Progress *progress;
    Map changed;                              /* the names of the objects in a change */
    json_t *changes;                          /* kept only for -o json */
    const char *rolled_back_to;               /* the revision, once a rollback has succeeded */
    json_t *flag_schedule, *content_schedule; /* either may be NULL; the runner frees them */
    bool admitted; /* the time gate has let it start, so it may finish and roll back */
    Signal wakeup;
    bool woken;
} Runner;

/* Opens the inventory of NAME. Sends nothing. */
bool runner_open(Runner *runner, const RunOptions *options, LiveMode mode, Err *err);
/* Reads the inventory; a Stop if that fails or there is none. */
Gate runner_load(Runner *runner);
/* A Stop if a Release has the name. Its pauses, windows and stages are the controller's to keep. */
Gate runner_owner_gate(Runner *runner);
void runner_close(Runner *runner);
#define AUTO_RUNNER CLEANUP(runner_close)

/* Whether a change may start now. */
Gate runner_window_gate(const Runner *runner);

/* Shows progress under that verb, until runner_finish or runner_replace_sync. */
void runner_show(Runner *runner, const char *verb);
/* Ends the display of the present sync, and takes over the next. */
void runner_replace_sync(Runner *runner, Sync *next);
/* Steps until Go or Stop. */
Gate runner_sync(Runner *runner);
/* Go once nothing is worse than Suspended; Stop when waiting cannot help, or is cut short. */
Gate runner_await_health(Runner *runner);
/* Finishes the prunes that wait only for Pods that are ending. It fails nothing: what is left is
 * for a later run. */
void runner_await_prunes(Runner *runner);
/* "2 created, 1 unchanged; healthy", of a sync that is done. */
void runner_summarize(const Runner *runner, Buf *out);
/* Reports the end, as text or JSON, whether or not a sync began. summary is for Go. */
Outcome runner_finish(Runner *runner, const Gate *gate, const char *summary);
