#include "web/dashboard/stretches.h"

#include "api/names.h"
#include "ops/plan/timing.h"

enum { MOST_STRETCHES = 1000 };

json_t *instant_for_page(Millis at)
{
    return at == NEVER ? json_null() : json_integer(at);
}

json_t *window_for_page(Window window)
{
    return json_pack("{soso}", "start", instant_for_page(window.start), "end",
                     instant_for_page(window.end));
}

static json_t *list(const Stretches *stretches)
{
    json_t *spans = json_array();
    for (size_t i = 0; i < MIN(stretches->count, MOST_STRETCHES); i++) {
        json_t *span = window_for_page(stretches->items[i].window);
        json_set_text(span, "reason", stretches->items[i].reason);
        json_array_append_new(spans, span);
    }
    return spans;
}

json_t *stretches_for_page(const Schedules *schedules, Window extent)
{
    Stretches open = {0}, frozen = {0};
    Err err;
    json_t *found = stretches_find(schedules, extent, &open, &frozen, &err)
                        ? json_pack("{sososb}", "open", list(&open), "frozen", list(&frozen), "cut",
                                    MAX(open.count, frozen.count) > MOST_STRETCHES)
                        : json_pack("{ss}", "error", err.text);
    free(open.items);
    free(frozen.items);
    return found;
}

json_t *owners_in_sight(Sight sight, json_t *object)
{
    const json_t *ref = json_at(object, "spec.clusterRef");
    const char *namespace = json_text(object, "metadata.namespace"), *fleet = fleet_name_of(object);
    return json_pack("[Oo*o*]", object,
                     sight_get(sight, &resource_clusters,
                               str_or(json_str(ref, "namespace"), namespace),
                               json_text(ref, "name")),
                     fleet ? sight_get(sight, &resource_fleets, namespace, fleet) : NULL);
}
