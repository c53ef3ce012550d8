/* The flags of `convoy ui`. */
#pragma once

#include "base/str.h"

typedef struct {
    int64_t port;
} UiOptions;
