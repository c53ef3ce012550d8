#include "cli/flags/command.h"
#include "cli/flags/schedule.h"
#include "cli/schedule/owner.h"
#include "cli/term/output.h"

enum { MOST_WINDOWS = 10000 };

static const Flag flags[] = {
    {"count", 0, FLAG_TEXT, OPTION(count), "N", "How many windows to list", "5"},
    {0},
};

static json_t *list_windows(const Schedules *schedules, Millis at, size_t count, Err *err)
{
    AUTO_JSON json_t *windows = json_array();
    for (Window window; at != NEVER && json_array_size(windows) < count; at = window.end) {
        if (!window_next(schedules, at, &window, err))
            return NULL;
        if (window.start != NEVER)
            json_array_append_new(windows, window_json(window));
    }
    return TAKE(windows);
}

static void print_lines(const json_t *windows)
{
    for (size_t i = 0; i < json_array_size(windows); i++) {
        const json_t *window = json_array_get(windows, i);
        output_line("%s %s", json_text(window, "start"), str_or(json_str(window, "end"), "never"));
    }
}

static Outcome run(const Options *options)
{
    Err err;
    Millis at;
    int64_t count;
    if (!str_to_int(options->count, &count) || count < 1 || count > MOST_WINDOWS)
        return outcome_of_misuse("--count: \"%s\" is not a number from 1 to %d", options->count,
                                 MOST_WINDOWS);
    if (options->name && options->time_zone)
        return outcome_of_misuse("--time-zone goes with --cron; times are listed in UTC");
    CLEANUP(schedule_owner_free) ScheduleOwner owner = {0};
    Outcome loaded = schedule_owner_load(options, &owner);
    if (loaded != OUTCOME_DONE)
        return loaded;
    if (!instant_of_flags(options, &at, &err))
        return outcome_of_error(&err);
    AUTO_JSON json_t *windows = list_windows(&owner.schedules, at, (size_t)count, &err);
    if (!windows)
        return outcome_of_error(&err);
    if (options_want_json(options))
        output_json(windows);
    else
        print_lines(windows);
    return OUTCOME_DONE;
}

const Command schedule_next_command = {
    .path = "schedule next",
    .usage = SCHEDULE_USAGE,
    .summary = "List the next windows of an object or a cron line",
    .description = "Print the start and end of each window that has not ended yet, in UTC. Windows "
                   "that touch or overlap are one. With --cron it needs no cluster.",
    .examples = "schedule next --cron \"0 22 * * 1-4\" --duration 2h --time-zone Europe/Berlin\n"
                "# See what daylight saving does to a window\n"
                "schedule next --cron @daily --duration 3h --time-zone Europe/London "
                "--at 2027-03-27T00:00:00Z\n"
                "schedule next nodegroup/workers",
    .name = NAME_OPTIONAL,
    .takes_kind = true,
    .flags = {namespace_flags, schedule_flags, at_flags, flags, output_flags, timeout_flags},
    .run = run,
};
