/* The flags that choose a cloud provider. */
#pragma once

#include "cli/options.h"
#include "cloud/cloud.h"

extern const Flag cloud_flags[];

const CloudSettings *cloud_settings(const Options *options);
