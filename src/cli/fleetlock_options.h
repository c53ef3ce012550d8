/* The flags and commands of `convoy fleetlock`. */
#pragma once

#include "base/time.h"

typedef struct {
    const char *config;
    size_t slots;
    Millis hold;
} FleetLockOptions;

/* X(name) for each Command, in the order of help. */
// clang-format off
#define FLEETLOCK_COMMANDS(X) \
    X(fleetlock_serve_command) \
    X(fleetlock_status_command) \
    X(fleetlock_unlock_command) \
    X(fleetlock_pause_command) \
    X(fleetlock_resume_command)
// clang-format on
