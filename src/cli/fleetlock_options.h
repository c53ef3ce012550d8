#pragma once

#include "base/str.h"
#include "base/time.h"

typedef struct {
    bool unused;
} FleetLockOptions;

/* X(name) for each Command, in the order of help. */
#define FLEETLOCK_COMMANDS(X)
