#pragma once

#include "base/str.h"
#include "base/time.h"

typedef struct {
    bool unused;
} GraphServeOptions;

/* X(name) for each Command, in the order of help. */
#define GRAPH_SERVE_COMMANDS(X)
