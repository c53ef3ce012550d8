#include "cli/schedule/owner.h"

#include "api/names.h"
#include "base/log.h"
#include "cli/flags/schedule.h"
#include "cli/kube/subject.h"
#include "io/zones.h"
#include "nodes/spec.h"

/* A tenant may be kept from reading it, and should still see the Release's own windows. */
static void add_cluster(const Connection *connection, const json_t *release, json_t *objects)
{
    Subject cluster = {
        &resource_clusters,
        str_or(json_str(release, "spec.clusterRef.namespace"), connection->namespace),
        json_text(release, "spec.clusterRef.name")};
    Err err;
    json_t *object = subject_get(connection->kube, &cluster, &err);
    if (object)
        json_array_append_new(objects, object);
    else if (!task_cancelled())
        log_warn("the Cluster's windows, freezes and pause are left out: %s", err.text);
}

static void add_groups(const Connection *connection, const json_t *request, json_t *objects)
{
    Err err;
    AUTO_JSON json_t *groups =
        subject_list(connection->kube, &(Collection){.resource = &resource_node_groups}, &err);
    if (!groups && !task_cancelled())
        log_warn("the NodeGroup's windows, freezes and pause are left out: %s", err.text);
    size_t i;
    json_t *group;
    json_array_foreach (groups, i, group)
        if (cycle_same_group(request, group))
            json_array_append(objects, group);
}

static Schedules schedules_of(const json_t *objects)
{
    const json_t *named = json_array_get(objects, 0), *above = NULL;
    for (size_t i = 1; i < json_array_size(objects); i++) {
        const json_t *object = json_array_get(objects, i);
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

Outcome schedule_owner_load(const Options *options, ScheduleOwner *out)
{
    Err err;
    if (!options->name) {
        out->of_flags = schedule_of_flags(options, &err);
        out->schedules = (Schedules){.release = out->of_flags, .zones = zone_load};
        return out->of_flags ? OUTCOME_DONE : outcome_of_error(&err);
    }
    if (options->cron || options->duration)
        return outcome_of_misuse(SCHEDULE_EITHER);
    Subject subject;
    AUTO_CONNECTION Connection connection = {0};
    if (!subject_open(options, SCHEDULE_KINDS, &connection, &subject, &err))
        return outcome_of_error(&err);
    json_t *object = subject_get(connection.kube, &subject, &err);
    if (!object)
        return connection_report(&connection, &err);
    out->objects = json_pack("[o]", object);
    if (subject.resource == &resource_releases)
        add_cluster(&connection, object, out->objects);
    else if (subject.resource == &resource_cycle_requests)
        add_groups(&connection, object, out->objects);
    if (task_cancelled())
        return connection_report(&connection, &err);
    out->schedules = schedules_of(out->objects);
    return OUTCOME_DONE;
}

void schedule_owner_free(ScheduleOwner *owner)
{
    json_decref(owner->objects);
    json_decref(owner->of_flags);
}
