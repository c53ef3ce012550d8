/* When something may change: the schedules that count for it, and their windows. */
#pragma once

#include "ops/kube/subject.h"
#include "ops/schedule/week.h"

/* The object, then those above it whose schedules count; or NULL. */
json_t *schedule_owners(const Connection *connection, const Subject *subject, Err *err);
/* It borrows from such an array. */
Schedules schedules_of(const json_t *owners);

/* [{start, end}] of the next windows, where end is null for one that never closes. */
json_t *schedule_windows(const Schedules *schedules, Millis at, size_t count, Err *err);
/* What `convoy schedule calendar -o json` prints. owners may be NULL. */
json_t *schedule_calendar(const json_t *owners, const Schedules *schedules, const Week *week);
