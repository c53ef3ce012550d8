/* The flags of the controller that cycles nodes. */
#pragma once

#include "base/time.h"

typedef struct {
    const char *messaging_provider, *address, *lock_namespace;
    bool debug, version, delete_requests;
    Millis check_timeout, request_expiry, cycling_timeout, unhealthy_after;
    Millis scale_up_limit, settle_limit, longest_retry, eviction_retry, sweep_interval;
    /* Where the flags go that Cyclops needs and convoy does not. */
    Millis unused_wait;
    int64_t unused_count;
} CyclingFlags;
