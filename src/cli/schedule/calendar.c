#include "api/names.h"
#include "cli/flags/command.h"
#include "cli/flags/schedule.h"
#include "cli/kube/subject.h"
#include "cli/schedule/owner.h"
#include "cli/schedule/week_view.h"
#include "cli/term/output.h"
#include "io/zones.h"

static const json_t *named_object(const ScheduleOwner *owner)
{
    return json_array_get(owner->objects, 0);
}

static json_t *list_pauses(const ScheduleOwner *owner)
{
    json_t *pauses = json_array();
    size_t i;
    const json_t *object;
    json_array_foreach (owner->objects, i, object)
        if (json_bool(object, "spec.paused", false))
            json_array_append_new(pauses,
                                  json_pack("{ssssss*}", "kind", json_text(object, "kind"), "name",
                                            json_text(object, "metadata.name"), "reason",
                                            json_annotation(object, ANNOTATION_PAUSE_REASON)));
    return pauses;
}

/* Go, unless the Release's timeout keeps a sync from starting when the calendar shows an opening.
 */
static Gate timeout_gate(const ScheduleOwner *owner, const Week *week)
{
    const char *timeout = json_str(named_object(owner), "spec.syncPolicy.timeout");
    Millis reserve;
    Err ignored;
    if (!timeout || !duration_parse(timeout, &reserve, &ignored) || week->next.start == NEVER)
        return gate_go();
    Gate gate = window_gate(&owner->schedules, reserve, false, week->now);
    return gate.answer == GATE_WAIT && gate.look_again == week->next.start ? gate_go() : gate;
}

static json_t *list_stretches(const Stretches *stretches)
{
    json_t *list = json_array();
    for (size_t i = 0; i < stretches->count; i++) {
        json_t *item = window_json(stretches->items[i].window);
        json_set_text(item, "reason", stretches->items[i].reason);
        json_array_append_new(list, item);
    }
    return list;
}

static void print_json(const ScheduleOwner *owner, const Week *week)
{
    const json_t *object = named_object(owner);
    AUTO_JSON json_t *result =
        json_pack("{ss*ss*ss*sssssosbsosososo}", "kind", json_str(object, "kind"), "namespace",
                  json_str(object, "metadata.namespace"), "name", json_str(object, "metadata.name"),
                  "timeZone", zone_name(week->zone), "at", time_text(week->now).text, "week",
                  window_json(week->extent), "open", week->next.start <= week->now, "next",
                  week->next.start == NEVER ? json_null() : window_json(week->next), "windows",
                  list_stretches(&week->open), "freezes", list_stretches(&week->frozen), "pauses",
                  list_pauses(owner));
    json_set_text(result, "timeoutMessage", timeout_gate(owner, week).message);
    output_json(result);
}

static void print_text(const ScheduleOwner *owner, const Week *week)
{
    AUTO_TEXT Text text = output_text(stdout);
    const json_t *object = named_object(owner);
    AUTO_FREE char *title =
        subject_title(json_text(object, "metadata.namespace"), json_text(object, "metadata.name"));
    if (object)
        text_add(&text, BOLD, "%s %s", json_text(object, "kind"), title);
    else
        text_add(&text, BOLD, "%s for %s", json_text(owner->schedules.release, "cron"),
                 json_text(owner->schedules.release, "duration"));
    text_add(&text, PLAIN, ", shown in %s\n\n", zone_name(week->zone));
    week_view(&text, week, output_has_unicode());

    Gate gate = timeout_gate(owner, week);
    if (gate.answer != GATE_GO) {
        AUTO_FREE char *words = xasprintf("But %s.", gate.message);
        text_add_wrapped(&text, YELLOW, words, 0, text.columns);
    }
    AUTO_JSON json_t *pauses = list_pauses(owner);
    for (size_t i = 0; i < json_array_size(pauses); i++) {
        const json_t *pause = json_array_get(pauses, i);
        const char *reason = json_text(pause, "reason");
        text_add(&text, YELLOW, "%s %s is paused, so nothing starts", json_text(pause, "kind"),
                 json_text(pause, "name"));
        text_add(&text, PLAIN, "%s%s\n", *reason ? ": " : ".", reason);
    }
    output_write(stdout, &text);
}

static Outcome show(const Options *options, const ScheduleOwner *owner, const Zone *zone,
                    Millis now)
{
    Err err;
    CLEANUP(week_free) Week week = {0};
    if (!week_make(&owner->schedules, zone, now, &week, &err))
        return outcome_of_misuse("%s", err.text);
    (options_want_json(options) ? print_json : print_text)(owner, &week);
    return OUTCOME_DONE;
}

static Outcome run(const Options *options)
{
    if (!options->name && !options->cron && !options->duration)
        return outcome_of_misuse(SCHEDULE_EITHER);
    Err err;
    const Zone *zone = options->time_zone ? zone_load(options->time_zone, &err) : NULL;
    if (options->time_zone && !zone)
        return outcome_of_misuse("--time-zone: %s", err.text);
    CLEANUP(schedule_owner_free) ScheduleOwner owner = {0};
    Outcome loaded = schedule_owner_load(options, &owner);
    if (loaded != OUTCOME_DONE)
        return loaded;
    Millis now;
    return instant_of_flags(options, &now, &err) ? show(options, &owner, zone, now)
                                                 : outcome_of_error(&err);
}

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
    .takes_kind = true,
    .flags = {namespace_flags, schedule_flags, at_flags, output_flags, timeout_flags},
    .run = run,
};
