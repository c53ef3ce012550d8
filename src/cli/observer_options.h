#pragma once

#include "base/str.h"
#include "base/time.h"

typedef struct {
    bool unused;
} ObserverFlags;

/* X(name) for each Command, in the order of help. */
#define OBSERVER_COMMANDS(X)
