#include "base/log.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/schedule_flags.h"
#include "cli/subject.h"
#include "cli/week_view.h"
#include "control/api.h"
#include "io/zones.h"

#define KINDS "release|cluster"

/* Whose calendar it is. Without either object, it is that of the flags. */
typedef struct {
    const json_t *release, *cluster;
    Schedules schedules;
} Owner;

static const json_t *named_object(const Owner *owner)
{
    return owner->release ? owner->release : owner->cluster;
}

static json_t *list_pauses(const Owner *owner)
{
    const json_t *objects[] = {owner->release, owner->cluster};
    json_t *pauses = json_array();
    for (size_t i = 0; i < COUNT(objects); i++)
        if (json_bool(objects[i], "spec.paused", false))
            json_array_append_new(
                pauses, json_pack("{ssssss*}", "kind", json_text(objects[i], "kind"), "name",
                                  json_text(objects[i], "metadata.name"), "reason",
                                  json_annotation(objects[i], ANNOTATION_PAUSE_REASON)));
    return pauses;
}

/* Go, unless the Release's timeout keeps a sync from starting when the calendar shows an opening.
 */
static Gate timeout_gate(const Owner *owner, const Week *week)
{
    const char *timeout = json_str(owner->release, "spec.syncPolicy.timeout");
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

static void print_json(const Owner *owner, const Week *week)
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

static void print_text(const Owner *owner, const Week *week)
{
    AUTO_TEXT Text text = output_text(stdout);
    const json_t *object = named_object(owner);
    if (object)
        text_add(&text, BOLD, "%s %s/%s", json_text(object, "kind"),
                 json_text(object, "metadata.namespace"), json_text(object, "metadata.name"));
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

static Outcome show(const Options *options, const Owner *owner, const Zone *zone, Millis now)
{
    Err err;
    CLEANUP(week_free) Week week = {0};
    if (!week_make(&owner->schedules, zone, now, &week, &err))
        return outcome_of_misuse("%s", err.text);
    (options_want_json(options) ? print_json : print_text)(owner, &week);
    return OUTCOME_DONE;
}

/* A tenant may be kept from reading it, and should still see the Release's own windows. */
static json_t *cluster_of_release(const Connection *connection, const json_t *release)
{
    Subject cluster = {
        &resource_clusters,
        str_or(json_str(release, "spec.clusterRef.namespace"), connection->namespace),
        json_text(release, "spec.clusterRef.name")};
    Err err;
    json_t *object = subject_get(connection->kube, &cluster, &err);
    if (!object && !task_cancelled())
        log_warn("the Cluster's windows, freezes and pause are left out: %s", err.text);
    return object;
}

static Outcome show_object(const Options *options, const Zone *zone, Millis now)
{
    Err err;
    Subject subject;
    AUTO_CONNECTION Connection connection = {0};
    if (!subject_open(options, KINDS, &connection, &subject, &err))
        return outcome_of_error(&err);
    AUTO_JSON json_t *object = subject_get(connection.kube, &subject, &err);
    const json_t *release = subject.resource == &resource_releases ? object : NULL;
    AUTO_JSON json_t *cluster =
        release ? cluster_of_release(&connection, release) : json_incref(object);
    if (!object || task_cancelled())
        return connection_report(&connection, &err);
    Owner owner = {release,
                   cluster,
                   {.release = json_at(release, "spec.schedule"),
                    .content = json_at(release, "status.contentSchedule"),
                    .cluster = json_at(cluster, "spec.deploymentSchedule"),
                    .zones = zone_load}};
    return show(options, &owner, zone, now);
}

static Outcome run(const Options *options)
{
    if (!options->name == !(options->cron || options->duration))
        return outcome_of_misuse("give either (" KINDS ")/NAME, or --cron and --duration");
    Err err;
    Millis now;
    if (!instant_of_flags(options, &now, &err))
        return outcome_of_error(&err);
    const Zone *zone = options->time_zone ? zone_load(options->time_zone, &err) : NULL;
    if (options->time_zone && !zone)
        return outcome_of_misuse("--time-zone: %s", err.text);
    if (options->name)
        return show_object(options, zone, now);
    AUTO_JSON json_t *schedule = schedule_of_flags(options, &err);
    Owner owner = {.schedules = {.release = schedule, .zones = zone_load}};
    return schedule ? show(options, &owner, zone, now) : outcome_of_error(&err);
}

const Command schedule_calendar_command = {
    .path = "schedule calendar",
    .usage = "((" KINDS ")/NAME | --cron LINE --duration DURATION) [flags]",
    .summary = "Show a week of windows and freezes",
    .description = "Show when a Release or Cluster may change, from today on. A bare NAME is a "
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
