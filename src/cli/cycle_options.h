#pragma once

#include "base/str.h"
#include "base/time.h"

typedef struct {
    bool unused;
} CycleOptions;

/* X(name) for each Command, in the order of help. */
#define CYCLE_COMMANDS(X)
