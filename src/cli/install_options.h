#pragma once

#include "base/str.h"

typedef struct {
    bool unused;
} InstallOptions;

#define INSTALL_COMMANDS(X)
