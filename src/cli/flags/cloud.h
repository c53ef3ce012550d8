/* The flags that choose a cloud provider. They fill CloudSettings. */
#pragma once

#include "cli/flags/options.h"
#include "nodes/provider/cloud.h"

extern const Flag cloud_flags[];
