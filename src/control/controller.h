/* All reconcilers. */
#pragma once

#include "control/runtime/leases.h"

typedef struct Controller Controller;

typedef struct {
    const char *cache_dir; /* NULL: a temporary folder, removed at the end */
    /* Every Release acts as a service account, and refers to other namespaces only if they allow
     * it. */
    bool multi_tenant;
    bool trust_kubeconfigs;      /* those of Clusters may run programs and name files */
    const char *default_account; /* for Releases that name none */
    bool allow_file_sources;
    const char *metrics_address; /* for /metrics, /healthz and /readyz; optional */
    LeaseOptions election;       /* with no shards there is none */
    /* Optional. Runs while this replica leads, until its task is cancelled. */
    bool (*lead)(Kube *kube, const void *context, Err *err);
    const void *lead_context;
    /* Optional. Runs beside the reconcilers until its task is cancelled. */
    bool (*serve)(Controller *controller, const void *context, Err *err);
    const void *serve_context;
} ControllerOptions;

/* Runs until the task is cancelled, which is success. Fails if it cannot start. */
bool controller_run(Kube *kube, const ControllerOptions *options, Err *err);
