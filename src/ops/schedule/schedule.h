/* When something may change: the schedules that count for it, and their windows. */
#pragma once

#include "ops/kube/subject.h"
#include "ops/schedule/week.h"

/* The object, then those above it whose schedules and pauses count; or NULL. left_out (optional)
 * gets a sentence for each that could not be read. */
json_t *schedule_owners(Kube *kube, const Subject *subject, StrList *left_out, Err *err);
/* These take such an array, or NULL. The first borrows from it. */
Schedules schedules_of(const json_t *owners);
/* How much of a window has to be left for a start. */
Millis schedule_reserve(const json_t *owners);
/* [{kind, name, reason?}] */
json_t *schedule_pauses(const json_t *owners) NEVER_NULL;

/* [{start, end}] of the next openings, where end is null for one that never closes. */
json_t *schedule_windows(const Schedules *schedules, Millis reserve, Millis at, size_t count,
                         Err *err);
/* What `convoy schedule calendar -o json` prints. */
json_t *schedule_calendar(const json_t *owners, const Schedules *schedules, const Week *week);
