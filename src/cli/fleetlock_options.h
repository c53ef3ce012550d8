/* The flags and commands of `convoy fleetlock`. */
#pragma once

#include "base/time.h"

typedef struct {
    const char *config;
    size_t slots;
    Millis hold;
} FleetLockOptions;
