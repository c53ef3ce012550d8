#pragma once

#include "base/str.h"
#include "base/time.h"

typedef struct {
    bool unused;
} CyclingFlags;

/* X(name) for each Command, in the order of help. */
#define CYCLING_COMMANDS(X)
