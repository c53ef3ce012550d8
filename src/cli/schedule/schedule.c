#include "cli/flags/schedule.h"
#include "base/log.h"
#include "cli/flags/command.h"
#include "cli/schedule/week_view.h"
#include "io/zones.h"
#include "ops/schedule/schedule.h"

#define SCHEDULE_KINDS "release|cluster|nodegroup|cnr"
#define SCHEDULE_USAGE "((" SCHEDULE_KINDS ")/NAME | --cron LINE --duration DURATION) [flags]"
#define SCHEDULE_EITHER "give either (" SCHEDULE_KINDS ")/NAME, or --cron and --duration"

enum { MOST_WINDOWS = 10000 };

typedef struct {
    Args args;
    ScheduleFlags schedule;
    Moment at;
    const char *count; /* of `schedule next` */
} Options;

static const Flag flags[] = {
    {"count", 0, FLAG_TEXT, OPTION(count), "N", "How many windows to list", "5"},
    {0},
};

/* Those of the object that is named, or else those of the flags. They borrow from *owners or
 * *of_flags. */
static Gate load(const Options *options, json_t **owners, json_t **of_flags, Schedules *out)
{
    Err err;
    if (!options->args.name) {
        *of_flags = schedule_of_flags(&options->schedule, &err);
        *out = (Schedules){.release = *of_flags, .zones = zone_load};
        return *of_flags ? gate_go() : gate_of_error(&err);
    }
    if (options->schedule.cron || options->schedule.duration)
        return gate_stop(REASON_INVALID, SCHEDULE_EITHER);
    Subject subject;
    AUTO_CONNECTION Connection connection = {0};
    AUTO_STRLIST StrList left_out = {0};
    if (!args_connect_to(&options->args, SCHEDULE_KINDS, &connection, &subject, &err) ||
        !(*owners = schedule_owners(connection.kube, &subject, &left_out, &err)))
        return connection_failure(&connection, &err);
    for (size_t i = 0; i < left_out.count; i++)
        log_warn("%s", left_out.items[i]);
    *out = schedules_of(*owners);
    return gate_go();
}

static void render_windows(const json_t *windows, Text *out)
{
    size_t i;
    const json_t *window;
    json_array_foreach (windows, i, window)
        text_add(out, PLAIN, "%s %s\n", json_text(window, "start"),
                 str_or(json_str(window, "end"), "never"));
}

static Outcome run_next(const Args *args)
{
    const Options *options = (const Options *)args;
    int64_t count;
    if (!str_to_int(options->count, &count) || count < 1 || count > MOST_WINDOWS)
        return outcome_of_misuse("--count: \"%s\" is not a number from 1 to %d", options->count,
                                 MOST_WINDOWS);
    if (args->name && options->schedule.time_zone)
        return outcome_of_misuse("--time-zone goes with --cron; times are listed in UTC");
    AUTO_JSON json_t *owners = NULL, *of_flags = NULL;
    Schedules schedules;
    Gate loaded = load(options, &owners, &of_flags, &schedules);
    if (loaded.answer != GATE_GO)
        return outcome_of_gate(&loaded);
    Err err;
    AUTO_JSON json_t *windows = schedule_windows(&schedules, schedule_reserve(owners),
                                                 moment_or_now(options->at), (size_t)count, &err);
    if (!windows)
        return outcome_of_error(&err);
    AUTO_JSON json_t *pauses = schedule_pauses(owners);
    for (size_t i = 0; i < json_array_size(pauses); i++)
        log_warn("%s %s is paused, so nothing starts", json_text(json_array_get(pauses, i), "kind"),
                 json_text(json_array_get(pauses, i), "name"));
    output_result(args_want_json(args), windows, render_windows);
    return OUTCOME_DONE;
}

static void print_calendar(const json_t *calendar, const ScheduleFlags *given, const Week *week)
{
    AUTO_TEXT Text text = output_text(stdout);
    AUTO_FREE char *title =
        subject_title(json_text(calendar, "namespace"), json_text(calendar, "name"));
    if (*title)
        text_add(&text, BOLD, "%s %s", json_text(calendar, "kind"), title);
    else
        text_add(&text, BOLD, "%s for %s", given->cron, given->duration);
    text_add(&text, PLAIN, ", shown in %s\n\n", zone_name(week->zone));
    week_view(&text, week, output_has_unicode());
    if (json_at(calendar, "timeoutMessage")) {
        AUTO_FREE char *words =
            xasprintf("Because of its timeout: %s.", json_text(calendar, "timeoutMessage"));
        text_add_wrapped(&text, YELLOW, words, 0, text.columns);
    }
    size_t i;
    const json_t *pause;
    json_array_foreach (json_at(calendar, "pauses"), i, pause) {
        const char *reason = json_text(pause, "reason");
        text_add(&text, YELLOW, "%s %s is paused, so nothing starts", json_text(pause, "kind"),
                 json_text(pause, "name"));
        text_add(&text, PLAIN, "%s%s\n", *reason ? ": " : ".", reason);
    }
    output_write(stdout, &text);
}

static Outcome run_calendar(const Args *args)
{
    const Options *options = (const Options *)args;
    const ScheduleFlags *given = &options->schedule;
    if (!args->name && !given->cron && !given->duration)
        return outcome_of_misuse(SCHEDULE_EITHER);
    Err err;
    const Zone *zone = given->time_zone ? zone_load(given->time_zone, &err) : NULL;
    if (given->time_zone && !zone)
        return outcome_of_misuse("--time-zone: %s", err.text);
    AUTO_JSON json_t *owners = NULL, *of_flags = NULL;
    Schedules schedules;
    Gate loaded = load(options, &owners, &of_flags, &schedules);
    if (loaded.answer != GATE_GO)
        return outcome_of_gate(&loaded);
    CLEANUP(week_free) Week week = {0};
    if (!week_make(&schedules, schedule_reserve(owners), zone, moment_or_now(options->at), &week,
                   &err))
        return outcome_of_misuse("%s", err.text);
    AUTO_JSON json_t *calendar = schedule_calendar(owners, &schedules, &week);
    if (args_want_json(args))
        output_json(calendar);
    else
        print_calendar(calendar, given, &week);
    return OUTCOME_DONE;
}

const Command schedule_next_command = {
    .path = "schedule next",
    .usage = SCHEDULE_USAGE,
    .summary = "List the next windows of an object or a cron line",
    .description = "Print the start and end of each window that has not ended yet, in UTC. Windows "
                   "that touch or overlap are one, and those that a Release's timeout does not fit "
                   "are left out. With --cron it needs no cluster.",
    .examples = "schedule next --cron \"0 22 * * 1-4\" --duration 2h --time-zone Europe/Berlin\n"
                "# See what daylight saving does to a window\n"
                "schedule next --cron @daily --duration 3h --time-zone Europe/London "
                "--at 2027-03-27T00:00:00Z\n"
                "schedule next nodegroup/workers",
    .name = NAME_OPTIONAL,
    .kinds = SCHEDULE_KINDS,
    .flags = {FLAGS(namespace_flags), FLAGS_AT(schedule_flags, schedule), FLAGS_AT(at_flags, at),
              FLAGS(flags), FLAGS(output_flags), FLAGS(timeout_flags)},
    .options_size = sizeof(Options),
    .run = run_next,
};

const Command schedule_calendar_command = {
    .path = "schedule calendar",
    .usage = SCHEDULE_USAGE,
    .summary = "Show a week of windows and freezes",
    .description = "Show when something may change, from today on. A bare NAME is a "
                   "Release, whose fleet.yaml and Cluster count too. Times are shown in "
                   "--time-zone, or else in the schedule's own. With --cron it needs no cluster.",
    .examples = "schedule calendar web -n shop\n"
                "schedule calendar cluster/berlin --time-zone America/New_York\n"
                "# Try a line before you commit it\n"
                "schedule calendar --cron \"0 22 * * 1-4\" --duration 2h",
    .name = NAME_OPTIONAL,
    .kinds = SCHEDULE_KINDS,
    .flags = {FLAGS(namespace_flags), FLAGS_AT(schedule_flags, schedule), FLAGS_AT(at_flags, at),
              FLAGS(output_flags), FLAGS(timeout_flags)},
    .options_size = sizeof(Options),
    .run = run_calendar,
};
