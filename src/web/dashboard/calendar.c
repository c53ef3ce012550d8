/* The dashboard's calendar: a row for each schedule, shared by all that follow it. */
#include "web/dashboard/answers.h"

#include "api/names.h"
#include "gate/schedule/civil.h"
#include "io/loop.h"
#include "io/zones.h"
#include "nodes/spec.h"
#include "ops/schedule/schedule.h"

enum { FURTHEST_WEEK = 52, MOST_STRETCHES = 1000 };

typedef struct {
    const DashboardModel *model;
    Week days; /* of no schedule */
    json_t *rows;
    Map row_by_schedules;
} Calendar;

static json_t *instant(Millis at)
{
    return at == NEVER ? json_null() : json_integer(at);
}

static json_t *span_of(Window window, const char *reason)
{
    return json_pack("{sososs*}", "start", instant(window.start), "end", instant(window.end),
                     "reason", reason);
}

static json_t *spans_of(const Stretches *stretches)
{
    json_t *spans = json_array();
    for (size_t i = 0; i < MIN(stretches->count, MOST_STRETCHES); i++)
        json_array_append_new(spans,
                              span_of(stretches->items[i].window, stretches->items[i].reason));
    return spans;
}

static json_t *new_row(const Calendar *calendar, const Schedules *schedules)
{
    Err err;
    Window next;
    CLEANUP(week_free) Week week = {0};
    if (!week_make(schedules, calendar->days.zone, calendar->days.now, &week, &err) ||
        !window_next(schedules, clock_now(), &next, &err))
        return json_pack("{s[]ss}", "owners", "error", err.text);
    return json_pack("{s[]sososbsosb}", "owners", "open", spans_of(&week.open), "frozen",
                     spans_of(&week.frozen), "isOpen", next.start <= clock_now(), "next",
                     span_of(next, NULL), "cut",
                     MAX(week.open.count, week.frozen.count) > MOST_STRETCHES);
}

static json_t *cluster_of(const Calendar *calendar, const json_t *release)
{
    const json_t *ref = json_at(release, "spec.clusterRef");
    return dashboard_model_get(
        calendar->model, &resource_clusters,
        str_or(json_str(ref, "namespace"), json_text(release, "metadata.namespace")),
        json_text(ref, "name"));
}

static void add_owner(Calendar *calendar, const json_t *object)
{
    AUTO_JSON json_t *owners = json_pack("[Oo*]", object, cluster_of(calendar, object));
    Schedules schedules = schedules_of(owners);
    AUTO_JSON json_t *identity = json_pack("[sO?O?O?]", json_text(object, "kind"),
                                           schedules.release, schedules.content, schedules.cluster);
    AUTO_FREE char *text = json_to_text(identity);
    json_t *row = map_get(&calendar->row_by_schedules, text);
    if (!row) {
        row = new_row(calendar, &schedules);
        json_array_append_new(calendar->rows, row);
        map_put(&calendar->row_by_schedules, text, row);
    }
    json_array_append_new(json_at(row, "owners"),
                          json_sprintf("%s/%s/%s", json_text(object, "kind"),
                                       json_text(object, "metadata.namespace"),
                                       json_text(object, "metadata.name")));
}

/* A Release with no schedule of its own follows its Cluster's row. */
static void add_all(Calendar *calendar, const Resource *resource)
{
    AUTO_JSON json_t *objects = dashboard_model_list(calendar->model, resource);
    size_t i;
    const json_t *object;
    json_array_foreach (objects, i, object)
        if (resource != &resource_releases || json_at(object, "spec.schedule") ||
            json_at(object, "status.contentSchedule"))
            add_owner(calendar, object);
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
    return week_make(&none, zone, clock_now(), &present, err) &&
           week_make(&none, zone, week_part(&present, ahead * WEEK_DAYS * DAY, DAY).start, out,
                     err);
}

json_t *answer_calendar(const Question *question, Err *err)
{
    AUTO_JSON json_t *rows = json_array();
    Calendar calendar = {question->answerer->model, .rows = rows};
    const Subject *subject = &question->subject;
    if (!choose_days(question->request, &calendar.days, err)) {
        week_free(&calendar.days);
        return NULL;
    }
    if (subject->resource) {
        AUTO_JSON json_t *object = dashboard_model_get(question->answerer->model, subject->resource,
                                                       subject->namespace, subject->name);
        if (object)
            add_owner(&calendar, object);
    } else {
        add_all(&calendar, &resource_clusters);
        add_all(&calendar, &resource_releases);
        add_all(&calendar, &resource_node_groups);
    }
    json_t *days = json_array();
    for (Millis day = 0; day < WEEK_DAYS; day++)
        json_array_append_new(days, span_of(week_part(&calendar.days, day * DAY, DAY), NULL));
    json_t *answer =
        json_pack("{sssosO}", "zone", zone_name(calendar.days.zone), "days", days, "rows", rows);
    week_free(&calendar.days);
    map_free(&calendar.row_by_schedules);
    return answer;
}
