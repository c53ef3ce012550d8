/* Whose schedule a command shows: that of its flags, or that of the object that it names. */
#pragma once

#include "cli/flags/options.h"
#include "cli/term/outcome.h"
#include "gate/schedule/window.h"

#define SCHEDULE_KINDS "release|cluster|nodegroup|cnr"
#define SCHEDULE_USAGE "((" SCHEDULE_KINDS ")/NAME | --cron LINE --duration DURATION) [flags]"
#define SCHEDULE_EITHER "give either (" SCHEDULE_KINDS ")/NAME, or --cron and --duration"

/* Zero is empty. */
typedef struct {
    json_t *objects; /* the one named, then those above it whose schedules count; or NULL */
    json_t *of_flags;
    Schedules schedules; /* borrows from those */
} ScheduleOwner;

/* Says what went wrong, unless it gives OUTCOME_DONE. Free *out in either case. */
Outcome schedule_owner_load(const Options *options, ScheduleOwner *out);
void schedule_owner_free(ScheduleOwner *owner);
