/* The reconcilers of CycleNodeRequests and CycleNodeStatuses, and who wakes whom. */
#pragma once

#include "control/runtime/state.h"
#include "nodes/cycle/cycle.h"

typedef struct {
    Controller controller; /* has one shard, which it holds while it has cyclops-lock */
    CycleHost host;
    Reconciler *requests, *statuses, *groups;
} CyclingWork;

extern const KindOps cycle_request_ops, cycle_status_ops;
size_t cycling_only_shard(const Managed *managed);

/* The lock is ours. */
void cycling_work_start(CyclingWork *work);
/* Cancels what runs, and waits for its end. */
void cycling_work_stop(CyclingWork *work);

/* Wakes the other objects that a change of a request or a CycleNodeStatus concerns. */
void cycling_work_notice(CyclingWork *work, const json_t *before, const json_t *after);
/* The same for a NodeGroup. */
void cycling_work_notice_group(CyclingWork *work, const json_t *before, const json_t *after);
void cycling_work_wake_requests(void *work);
/* Whether no step is under way or due. */
bool cycling_work_is_quiet(const CyclingWork *work);
