/* A job for each request and CycleNodeStatus that needs one, for as long as the lock is held. */
#pragma once

#include "nodes/cycle/cycle.h"

typedef struct CyclingWork CyclingWork;

CyclingWork *cycling_work_start(CycleHost *host);
/* Cancels what runs. From a task; NULL is fine. */
void cycling_work_stop(CyclingWork *work);

/* Wakes whatever a change of one of the three kinds concerns. Either object may be NULL. */
void cycling_work_notice(CyclingWork *work, const json_t *before, const json_t *after);
/* Wakes every request that is due. */
void cycling_work_wake_requests(CyclingWork *work);
/* Whether no step is under way. */
bool cycling_work_is_quiet(const CyclingWork *work);
