/* Asking the cluster how the workloads of a drained node are doing. */
#pragma once

#include "kube/client.h"
#include "nodes/drain/workload.h"

/* A new array: the workloads that have one of these Pods, and a ready Pod anywhere. */
json_t *recovery_baseline(Kube *kube, const json_t *pods, Err *err);
/* The worst answer of workload_gate for them. */
bool recovery_gate(Kube *kube, const json_t *baseline, const RecoveryTimes *times, Gate *out,
                   Err *err);
