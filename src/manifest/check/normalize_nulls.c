/* Server-side apply records a null as a field that we own, although the server stores nothing or
 * a default there. That claims other managers' fields, and never compares equal to the live one. */
#include "base/str.h"
#include "manifest/check/normalize.h"
#include "manifest/object.h"

/* In a map of strings the key counts even with no value: without it a selector would widen. */
static bool holds_strings(const char *key, const json_t *map)
{
    static const char *const keys[] = {
        "annotations",  "binaryData", "data",       "labels",     "matchLabels",
        "nodeSelector", "options",    "parameters", "stringData", "volumeAttributes",
    };
    if (str_eq(key, "selector"))
        return !json_object_get(map, "matchLabels") && !json_object_get(map, "matchExpressions");
    return STR_IN(key, keys);
}

static void blank_nulls(json_t *map)
{
    const char *key;
    json_t *value;
    json_object_foreach (map, key, value)
        if (json_is_null(value))
            json_object_set_new(map, key, json_string(""));
}

static void drop_nulls(json_t *node)
{
    /* These hold arbitrary JSON, in which null is a value. */
    static const char *const opaque[] = {"openAPIV3Schema", "opaque"};
    for (size_t i = 0; i < json_array_size(node); i++)
        drop_nulls(json_array_get(node, i));
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe (node, next, key, value) {
        if (json_is_null(value))
            json_object_del(node, key);
        else if (json_is_object(value) && holds_strings(key, value))
            blank_nulls(value);
        else if (json_is_array(value) || (json_is_object(value) && !STR_IN(key, opaque)))
            drop_nulls(value);
    }
}

void normalize_nulls(json_t *object)
{
    if (object_is_built_in(object) && !object_is(object, "apps", "ControllerRevision"))
        drop_nulls(object);
}
