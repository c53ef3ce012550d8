/* All reconcilers. */
#pragma once

#include "kube/client.h"

typedef struct {
    const char *cache_dir; /* NULL: a temporary folder, removed at the end */
} ControllerOptions;

/* Runs until the task is cancelled, which is success. Fails if it cannot start. */
bool controller_run(Kube *kube, const ControllerOptions *options, Err *err);
