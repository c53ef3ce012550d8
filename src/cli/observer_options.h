/* The flags of the commands that look for stale nodes. */
#pragma once

#include "base/time.h"
#include "cloud/cloud.h"

typedef struct {
    CloudSettings cloud; /* also the controller's */
    StrList namespaces;
    Millis check_interval, wait_interval, node_startup_time;
    const char *address, *prometheus;
    bool now, once;
    int64_t verbosity;
    bool skip_headers;
    /* Where flags go that are taken and have no effect. */
    const char *ignored_text;
    Millis ignored_duration;
    bool ignored_switch;
} ObserverFlags;
