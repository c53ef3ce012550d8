/* The dashboard's calendar: a row for each schedule, shared by all that follow it. */
#include "web/dashboard/answers.h"

#include "api/names.h"
#include "gate/schedule/civil.h"
#include "io/loop.h"
#include "io/zones.h"
#include "nodes/spec.h"
#include "web/dashboard/stretches.h"

enum { FURTHEST_WEEK = 52 };

typedef struct {
    Sight sight;
    Week days; /* of no schedule */
    json_t *rows;
    Map row_by_schedules;
} Calendar;

static json_t *new_row(const Calendar *calendar, const Schedules *schedules, Millis reserve)
{
    json_t *row = stretches_for_page(schedules, calendar->days.extent);
    Err err;
    Window next;
    if (!opening_next(schedules, reserve, clock_now(), &next, &err))
        json_set_text(row, "error", err.text);
    else
        json_object_update_new(
            row, json_pack("{sbsoso}", "isOpen", next.start <= clock_now(), "next",
                           window_for_page(next), "lastStart",
                           instant_for_page(next.end == NEVER ? NEVER : next.end - reserve)));
    json_object_set_new(row, "owners", json_array());
    return row;
}

static void add_to_row(Calendar *calendar, const json_t *owners)
{
    const json_t *object = json_array_get(owners, 0);
    Schedules schedules = schedules_of(owners);
    Millis reserve = schedule_reserve(owners);
    bool lacks_cluster =
        json_at(object, "spec.clusterRef") && !json_find(owners, "kind", resource_clusters.kind);
    AUTO_JSON json_t *more =
        json_pack("{sosb}", "pauses", schedule_pauses(owners), "lacksCluster", lacks_cluster);
    AUTO_JSON json_t *identity =
        json_pack("[sO?O?O?IO]", json_text(object, "kind"), schedules.release, schedules.content,
                  schedules.cluster, (json_int_t)reserve, more);
    AUTO_FREE char *text = json_to_text(identity);
    json_t *row = map_get(&calendar->row_by_schedules, text);
    if (!row) {
        row = new_row(calendar, &schedules, reserve);
        json_object_update(row, more);
        json_array_append_new(calendar->rows, row);
        map_put(&calendar->row_by_schedules, text, row);
    }
    json_array_append_new(json_at(row, "owners"),
                          json_sprintf("%s/%s/%s", json_text(object, "kind"),
                                       json_text(object, "metadata.namespace"),
                                       json_text(object, "metadata.name")));
}

static bool differs_from_cluster(const json_t *owners)
{
    Schedules schedules = schedules_of(owners);
    return schedules.release || schedules.content ||
           (schedules.cluster && schedule_reserve(owners)) ||
           json_bool(json_array_get(owners, 0), "spec.paused", false) ||
           json_bool(json_find(owners, "kind", resource_fleets.kind), "spec.paused", false);
}

static void add_if_own(void *context, json_t *object)
{
    Calendar *calendar = context;
    AUTO_JSON json_t *owners = owners_in_sight(calendar->sight, object);
    if (!json_at(object, "spec.clusterRef") || differs_from_cluster(owners))
        add_to_row(calendar, owners);
}

static bool choose_days(const ServerRequest *request, Week *out, Err *err)
{
    int64_t ahead;
    if (!str_to_int(str_or(server_request_param(request, "week").value, "0"), &ahead) ||
        ahead < 0 || ahead > FURTHEST_WEEK)
        return err_input(err, "week is not a number from 0 to %d", FURTHEST_WEEK);
    /* A browser may know a zone that this machine does not; the answer names the one it is in. */
    const Zone *zone = zone_load(str_or(server_request_param(request, "zone").value, "UTC"), err);
    Schedules none = {.zones = zone_load};
    CLEANUP(week_free) Week present = {0};
    return week_make(&none, 0, zone, clock_now(), &present, err) &&
           week_make(&none, 0, zone, week_part(&present, ahead * WEEK_DAYS * DAY, DAY).start, out,
                     err);
}

json_t *answer_calendar(Question *question, Err *err)
{
    AUTO_JSON json_t *rows = json_array();
    Calendar calendar = {question->sight, .rows = rows};
    const Subject *subject = &question->subject;
    if (!choose_days(question->request, &calendar.days, err)) {
        week_free(&calendar.days);
        return NULL;
    }
    if (subject->resource) {
        AUTO_JSON json_t *object =
            sight_get(question->sight, subject->resource, subject->namespace, subject->name);
        AUTO_JSON json_t *owners = object ? owners_in_sight(question->sight, object) : NULL;
        if (owners)
            add_to_row(&calendar, owners);
    } else {
        sight_each(question->sight, &resource_clusters, NULL, add_if_own, &calendar);
        sight_each(question->sight, &resource_releases, NULL, add_if_own, &calendar);
        sight_each(question->sight, &resource_node_groups, NULL, add_if_own, &calendar);
    }
    json_t *days = json_array();
    for (Millis day = 0; day < WEEK_DAYS; day++)
        json_array_append_new(days, window_for_page(week_part(&calendar.days, day * DAY, DAY)));
    json_t *answer =
        json_pack("{sssosO}", "zone", zone_name(calendar.days.zone), "days", days, "rows", rows);
    week_free(&calendar.days);
    map_free(&calendar.row_by_schedules);
    return answer;
}
