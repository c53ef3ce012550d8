#pragma once

#include "base/str.h"

typedef struct {
    bool unused;
} UiOptions;

#define UI_COMMANDS(X)
