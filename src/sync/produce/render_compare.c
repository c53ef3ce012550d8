#include "sync/produce/chart.h"

static bool value_differs(const json_t *stored, const json_t *fresh, const json_t *twin)
{
    if (json_equal(stored, fresh))
        return false;
    if (json_is_object(stored) && json_is_object(fresh)) {
        const char *key;
        const json_t *member;
        json_object_foreach ((json_t *)fresh, key, member)
            if (value_differs(json_object_get(stored, key), member, json_object_get(twin, key)))
                return true;
        return json_object_size(stored) != json_object_size(fresh);
    }
    if (json_is_array(stored) && json_is_array(fresh)) {
        size_t i;
        const json_t *member;
        json_array_foreach (fresh, i, member)
            if (value_differs(json_array_get(stored, i), member, json_array_get(twin, i)))
                return true;
        return json_array_size(stored) != json_array_size(fresh);
    }
    return !stored || !twin || json_equal(fresh, twin);
}

bool render_differs(const Render *stored, const Render *fresh, const Render *twin)
{
    if (stored->count != fresh->count || (twin && twin->count != fresh->count))
        return true;
    for (size_t i = 0; i < fresh->count; i++) {
        if (str_eq(stored->objects[i].json, fresh->objects[i].json))
            continue;
        AUTO_JSON json_t *a = json_loads(stored->objects[i].json, JSON_ALLOW_NUL, NULL);
        AUTO_JSON json_t *b = json_loads(fresh->objects[i].json, JSON_ALLOW_NUL, NULL);
        AUTO_JSON json_t *c = twin ? json_loads(twin->objects[i].json, JSON_ALLOW_NUL, NULL) : NULL;
        if (value_differs(a, b, c))
            return true;
    }
    return false;
}
