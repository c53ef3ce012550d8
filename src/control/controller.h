/* All reconcilers. */
#pragma once

#include "kube/client.h"

typedef struct {
    const char *cache_dir; /* NULL: a temporary folder, removed at the end */
    /* Every Release acts as a service account, and refers to other namespaces only by their leave.
     */
    bool multi_tenant;
    const char *default_account; /* for Releases that name none */
} ControllerOptions;

/* Runs until the task is cancelled, which is success. Fails if it cannot start. */
bool controller_run(Kube *kube, const ControllerOptions *options, Err *err);
