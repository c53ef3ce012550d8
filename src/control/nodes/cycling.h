/* The controllers of NodeGroups, CycleNodeRequests and CycleNodeStatuses. */
#pragma once

#include "nodes/cycle/cycle.h"

/* Strings are borrowed. */
typedef struct {
    const char *namespace;      /* of the requests; those elsewhere are ignored */
    const char *lock_namespace; /* of the ConfigMap cyclops-lock */
    CloudSettings cloud;
    bool slack;
    bool always_locks; /* holds the lock also while there is nothing to do */
    CycleLimits limits;
    Millis sweep_interval; /* while the sweeper has left something */
} CyclingOptions;

/* Runs until the task is cancelled, which is success. Fails only on options that cannot work.
 * Until the CRDs exist and there is something to do, it watches no Node and asks no cloud. */
bool cycling_run(Kube *kube, const CyclingOptions *options, Err *err);
