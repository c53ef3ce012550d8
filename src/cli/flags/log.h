/* The log of a command that runs until it is stopped. */
#pragma once

#include "cli/flags/options.h"

typedef struct {
    const char *level, *format;
} LogFlags;

extern const Flag log_flags[];

void log_configure_from(const LogFlags *flags);
