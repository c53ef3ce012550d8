#include "ops/schedule/schedule.h"

#include "api/names.h"
#include "base/log.h"
#include "control/runtime/reconciler.h"
#include "io/zones.h"
#include "nodes/spec.h"
#include "ops/plan/timing.h"

/* A tenant may be kept from reading these, and should still see the Release's own windows. */
static void add_above(Kube *kube, const Subject *above, json_t *owners, StrList *left_out)
{
    Err err;
    json_t *object = subject_get(kube, above, &err);
    if (object)
        json_array_append_new(owners, object);
    else if (left_out)
        strlist_addf(left_out, "the %s left out: %s",
                     above->resource == &resource_fleets
                         ? "Fleet's pause is"
                         : "Cluster's windows, freezes and pause are",
                     err.text);
}

static void add_cluster_and_fleet(Kube *kube, const json_t *release, json_t *owners,
                                  StrList *left_out)
{
    const char *namespace = json_text(release, "metadata.namespace");
    Subject cluster = {&resource_clusters,
                       str_or(json_str(release, "spec.clusterRef.namespace"), namespace),
                       json_text(release, "spec.clusterRef.name")};
    add_above(kube, &cluster, owners, left_out);
    Subject fleet = {&resource_fleets, namespace, fleet_name_of(release)};
    if (fleet.name)
        add_above(kube, &fleet, owners, left_out);
}

static void add_groups(Kube *kube, const json_t *request, json_t *owners, StrList *left_out)
{
    Err err;
    AUTO_JSON json_t *groups =
        subject_list(kube, &(Collection){.resource = &resource_node_groups}, &err);
    if (!groups && left_out)
        strlist_addf(left_out, "the NodeGroup's windows, freezes and pause are left out: %s",
                     err.text);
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

Millis schedule_reserve(const json_t *owners)
{
    Millis reserve = 0;
    duration_at(json_array_get(owners, 0), "spec.syncPolicy.timeout", 0, &reserve, &(Err){0});
    return reserve;
}

json_t *schedule_owners(Kube *kube, const Subject *subject, StrList *left_out, Err *err)
{
    json_t *object = subject_get(kube, subject, err);
    AUTO_JSON json_t *owners = object ? json_pack("[o]", object) : NULL;
    if (object && subject->resource == &resource_releases)
        add_cluster_and_fleet(kube, object, owners, left_out);
    else if (object && subject->resource == &resource_cycle_requests)
        add_groups(kube, object, owners, left_out);
    return !task_cancelled() || err_cancelled(err) ? TAKE(owners) : NULL;
}

static json_t *window_json(Window window)
{
    TimeText end = time_text(window.end);
    return json_pack("{ssss?}", "start", time_text(window.start).text, "end",
                     window.end == NEVER ? NULL : end.text);
}

json_t *schedule_windows(const Schedules *schedules, Millis reserve, Millis at, size_t count,
                         Err *err)
{
    AUTO_JSON json_t *windows = json_array();
    for (Window window; at != NEVER && json_array_size(windows) < count; at = window.end) {
        if (!opening_next(schedules, reserve, at, &window, err))
            return NULL;
        if (window.start != NEVER)
            json_array_append_new(windows, window_json(window));
    }
    return TAKE(windows);
}

json_t *schedule_pauses(const json_t *owners)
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

/* Go, unless the Release's timeout keeps a sync from starting in the next window. */
static Gate timeout_gate(const json_t *owners, const Schedules *schedules, const Week *week)
{
    Window first;
    if (!window_next(schedules, week->now, &first, &(Err){0}) || first.start == week->next.start)
        return gate_go();
    return window_gate(schedules, schedule_reserve(owners), false, week->now);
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
                  schedule_pauses(owners));
    json_set_text(result, "timeoutMessage", timeout_gate(owners, schedules, week).message);
    return result;
}
