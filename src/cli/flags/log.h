/* The log of a command that runs until it is stopped. */
#pragma once

#include "cli/flags/options.h"

extern const Flag log_flags[];

void log_configure_from(const Options *options);
