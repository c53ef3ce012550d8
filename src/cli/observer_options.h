/* The flags of the commands that look for stale nodes. */
#pragma once

#include "base/time.h"
#include "cloud/cloud.h"

typedef struct {
    CloudSettings cloud; /* also the controller's */
} ObserverFlags;

/* X(name) for each Command, in the order of help. */
#define OBSERVER_COMMANDS(X)
