/* The workload behind a Pod, and whether it has got over a drain. No I/O.
 *
 * A workload is {apiVersion, kind, namespace, name}. In a baseline it also has `ready`, the number
 * of its ready Pods before the drain, and `selector`, as text, if its object could be read. */
#pragma once

#include "base/json.h"
#include "gate/gate.h"

/* A new one; NULL for a Pod that has no controller, runs to an end, or belongs to its node. */
json_t *workload_of(const json_t *pod);
/* "Deployment shop/web", which also serves as a key. The caller frees it. */
char *workload_title(const json_t *workload) NEVER_NULL;
/* A new array of those that are its own, and neither finished nor being deleted. */
json_t *workload_pods(const json_t *workload, const json_t *pods) NEVER_NULL;
size_t pods_count_ready(const json_t *pods);
/* Adds those of another baseline, and keeps the higher count of one that is in both. */
void baseline_merge(json_t *baseline, const json_t *other);

typedef struct {
    Millis began;   /* the evictions */
    Millis drained; /* or NEVER, while they go on */
    Millis timeout; /* from then, or from the start of its newest Pod that is not ready */
} RecoveryTimes;

typedef struct {
    bool readable;       /* the workload's own object */
    const json_t *owner; /* that object; NULL also if it is gone */
    const json_t *pods;  /* from workload_pods */
} WorkloadState;

/* Go if it has as many ready Pods as before, or as it now wants. Stop is REASON_NODES_UNFIT. */
Gate workload_gate(const json_t *before, const WorkloadState *state, const RecoveryTimes *times,
                   Millis now);
