#pragma once

#include "base/str.h"
#include "base/time.h"

typedef struct {
    bool unused;
} GraphEditOptions;

/* X(name) for each Command, in the order of help. */
#define GRAPH_EDIT_COMMANDS(X)
