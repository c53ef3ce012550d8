/* The flags of the commands that set convoy up. */
#pragma once

#include "base/str.h"

typedef struct {
    const char *image;
    bool cluster_admin;
    const char *manual_format;
} InstallOptions;
