/* The flags that choose a cloud provider. They fill in Options.cloud. */
#pragma once

#include "cli/flags/options.h"

extern const Flag cloud_flags[];
