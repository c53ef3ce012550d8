/* The flags of `kubectl cycle` and of `import`. */
#pragma once

#include "base/str.h"
#include "base/time.h"

typedef struct {
    const char *selector, *prefix, *cycling_timeout, *template;
    StrList nodes;
    int64_t concurrency;
    bool skip_initial_checks, skip_pre_termination_checks;
    bool allow_missing_keys, watch, version, without_effect;
    /* Of import. */
    StrList checkouts;
    const char *cluster_ref;
    bool correct_drift;
} CycleOptions;
