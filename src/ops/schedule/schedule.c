#include "ops/schedule/schedule.h"

#include "api/names.h"
#include "base/log.h"
#include "io/zones.h"
#include "nodes/spec.h"

/* A tenant may be kept from reading it, and should still see the Release's own windows. */
static void add_cluster(const Connection *connection, const json_t *release, json_t *owners)
{
    Subject cluster = {
        &resource_clusters,
        str_or(json_str(release, "spec.clusterRef.namespace"), connection->namespace),
        json_text(release, "spec.clusterRef.name")};
    Err err;
    json_t *object = subject_get(connection->kube, &cluster, &err);
    if (object)
        json_array_append_new(owners, object);
    else if (!task_cancelled())
        log_warn("the Cluster's windows, freezes and pause are left out: %s", err.text);
}

static void add_groups(const Connection *connection, const json_t *request, json_t *owners)
{
    Err err;
    AUTO_JSON json_t *groups =
        subject_list(connection->kube, &(Collection){.resource = &resource_node_groups}, &err);
    if (!groups && !task_cancelled())
        log_warn("the NodeGroup's windows, freezes and pause are left out: %s", err.text);
    size_t i;
    json_t *group;
    json_array_foreach (groups, i, group)
        if (cycle_groups_overlap(request, group))
            json_array_append(owners, group);
}

Schedules schedules_of(const json_t *owners)
{
    const json_t *named = json_array_get(owners, 0), *above = NULL;
    for (size_t i = 1; i < json_array_size(owners); i++) {
        const json_t *object = json_array_get(owners, i);
        const json_t *schedule =
            json_at(object, "spec.deploymentSchedule") ?: json_at(object, "spec.schedule");
        if (above && schedule)
            log_warn("%s %s has a schedule too, which is left out", json_text(object, "kind"),
                     json_text(object, "metadata.name"));
        above = above ?: schedule;
    }
    return (Schedules){.release = json_at(named, "spec.schedule"),
                       .content = json_at(named, "status.contentSchedule"),
                       .cluster = above ?: json_at(named, "spec.deploymentSchedule"),
                       .zones = zone_load};
}

json_t *schedule_owners(const Connection *connection, const Subject *subject, Err *err)
{
    json_t *object = subject_get(connection->kube, subject, err);
    AUTO_JSON json_t *owners = object ? json_pack("[o]", object) : NULL;
    if (object && subject->resource == &resource_releases)
        add_cluster(connection, object, owners);
    else if (object && subject->resource == &resource_cycle_requests)
        add_groups(connection, object, owners);
    return !task_cancelled() || err_cancelled(err) ? TAKE(owners) : NULL;
}

static json_t *window_json(Window window)
{
    TimeText end = time_text(window.end);
    return json_pack("{ssss?}", "start", time_text(window.start).text, "end",
                     window.end == NEVER ? NULL : end.text);
}

json_t *schedule_windows(const Schedules *schedules, Millis at, size_t count, Err *err)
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

static json_t *list_pauses(const json_t *owners)
{
    json_t *pauses = json_array();
    size_t i;
    const json_t *object;
    json_array_foreach (owners, i, object)
        if (json_bool(object, "spec.paused", false))
            json_array_append_new(pauses,
                                  json_pack("{ssssss*}", "kind", json_text(object, "kind"), "name",
                                            json_text(object, "metadata.name"), "reason",
                                            json_annotation(object, ANNOTATION_PAUSE_REASON)));
    return pauses;
}

/* Go, unless the Release's timeout keeps a sync from starting when the calendar shows an opening.
 */
static Gate timeout_gate(const json_t *object, const Schedules *schedules, const Week *week)
{
    const char *timeout = json_str(object, "spec.syncPolicy.timeout");
    Millis reserve;
    Err ignored;
    if (!timeout || !duration_parse(timeout, &reserve, &ignored) || week->next.start == NEVER)
        return gate_go();
    Gate gate = window_gate(schedules, reserve, false, week->now);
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

json_t *schedule_calendar(const json_t *owners, const Schedules *schedules, const Week *week)
{
    const json_t *object = json_array_get(owners, 0);
    json_t *result =
        json_pack("{ss*ss*ss*sssssosbsosososo}", "kind", json_str(object, "kind"), "namespace",
                  json_str(object, "metadata.namespace"), "name", json_str(object, "metadata.name"),
                  "timeZone", zone_name(week->zone), "at", time_text(week->now).text, "week",
                  window_json(week->extent), "open", week->next.start <= week->now, "next",
                  week->next.start == NEVER ? json_null() : window_json(week->next), "windows",
                  list_stretches(&week->open), "freezes", list_stretches(&week->frozen), "pauses",
                  list_pauses(owners));
    json_set_text(result, "timeoutMessage", timeout_gate(object, schedules, week).message);
    return result;
}
