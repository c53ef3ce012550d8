/* The flags of `graph serve` and `graph export`. Those that name the data are in GraphOptions. */
#pragma once

#include "base/str.h"
#include "base/time.h"

typedef struct {
    const char *listen, *metrics_listen, *openshift_prefix;
    const char *git, *git_branch, *git_credentials;
    Millis interval;
    int64_t max_connections;
    const char *out;
} GraphServeOptions;
