/* A Fleet's rollout as `convoy plan` foresees it, beside the windows of each Cluster. */
#include "api/names.h"
#include "control/plan/plan.h"
#include "gate/schedule/civil.h"
#include "io/loop.h"
#include "io/zones.h"
#include "ops/plan/timing.h"
#include "web/dashboard/answers.h"
#include "web/dashboard/stretches.h"

#define SHORTEST_EXTENT (10 * MINUTE)

static void add_to_outlook(void *outlook, json_t *object)
{
    outlook_add_object(outlook, object);
}

/* From the first start to a little after the last end. */
static Window extent_of(const json_t *rows, Millis now)
{
    Window extent = {now, now};
    size_t i;
    const json_t *row;
    json_array_foreach (rows, i, row) {
        extent.start = MIN(extent.start, json_time(row, "startsAt") ?: now);
        extent.end = MAX(extent.end, json_time(row, "endsAt") ?: json_time(row, "startsAt"));
    }
    /* With no time to show, the windows of the next day are still worth seeing. */
    Millis length = extent.end == now ? DAY : MAX(extent.end - extent.start, SHORTEST_EXTENT);
    return (Window){extent.start - length / 30,
                    MAX(extent.end, extent.start + length) + length / 10};
}

static json_t *number_schedules(Sight sight, const json_t *outlook, const json_t *rows,
                                Window extent)
{
    json_t *all = json_array(), *row;
    AUTO_JSON json_t *numbers = json_object();
    size_t i;
    json_array_foreach (rows, i, row) {
        AUTO_JSON json_t *owners = owners_in_sight(
            sight, json_object_get(json_at(outlook, "objects"), json_text(row, "key")));
        Schedules schedules = schedules_of(owners);
        AUTO_JSON json_t *identity =
            json_pack("[O?O?O?]", schedules.release, schedules.content, schedules.cluster);
        AUTO_FREE char *text = json_to_text(identity);
        if (!json_object_get(numbers, text)) {
            json_object_set_new(numbers, text, json_integer((json_int_t)json_array_size(all)));
            json_array_append_new(all, stretches_for_page(&schedules, extent));
        }
        json_object_set(row, "schedule", json_object_get(numbers, text));
        if (!json_find(owners, "kind", resource_clusters.kind))
            json_object_set_new(row, "lacksCluster", json_true());
    }
    return all;
}

json_t *answer_forecast(Question *question, Err *err UNUSED)
{
    const Resource *const kinds[] = {&resource_releases, &resource_clusters, &resource_fleets};
    AUTO_JSON json_t *outlook = outlook_new(), *rows = json_array();
    for (size_t i = 0; i < COUNT(kinds); i++)
        sight_each(question->sight, kinds[i], NULL, add_to_outlook, outlook);
    Millis now = clock_now();
    AUTO_JSON json_t *timing = timing_of(outlook, zone_load, now);
    AUTO_FREE char *prefix = xasprintf("Release/%s/", question->subject.namespace);
    json_int_t done = 0;
    const char *key;
    json_t *release;
    json_object_foreach (json_at(outlook, "objects"), key, release) {
        if (!str_starts(key, prefix) || !str_eq(fleet_name_of(release), question->subject.name))
            continue;
        json_t *row = json_object_get(timing, key + strlen("Release/"));
        done += !row;
        if (!row)
            continue;
        json_set_text(row, "key", key);
        json_set_text(row, "cluster", json_str(release, "spec.clusterRef.name"));
        json_set_text(row, "template", json_label(release, LABEL_TEMPLATE));
        json_array_append(rows, row);
    }
    Window extent = extent_of(rows, now);
    return json_pack("{sIsIsIsOsosO}", "from", (json_int_t)extent.start, "to",
                     (json_int_t)extent.end, "done", done, "assumptions",
                     json_at(outlook, "assumptions"), "schedules",
                     number_schedules(question->sight, outlook, rows, extent), "rows", rows);
}
