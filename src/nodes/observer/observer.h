/* Makes CycleNodeRequests for stale nodes. All that it remembers is in those requests. */
#pragma once

#include "nodes/observer/survey.h"

typedef struct {
    Surveyor surveyor;
    Millis wait_interval;     /* between finding a change and acting on it */
    Millis node_startup_time; /* after the cluster autoscaler last scaled up */
    const char *prometheus;   /* a URL, or HOST[:PORT]; optional */
    bool dry_run;
} Observer;

/* One pass. It logs what it does and what fails, and is false if anything did. *look_again is when
 * a window opens for a group that waits, or NEVER. */
bool observer_pass(const Observer *observer, Millis *look_again);
