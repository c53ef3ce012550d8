#include "ops/render/world.h"

#include "manifest/object.h"

char *world_key(const char *kind, const char *namespace, const char *name)
{
    return xasprintf("%s/%s/%s", kind, namespace, name);
}

char *world_add(World *world, const json_t *object, const char *namespace, const char *by,
                bool uncertain)
{
    AUTO_FREE char *group = api_version_group(json_text(object, "apiVersion"));
    if (!str_ends(group, ".convoy.kumodo.io") && !object_is(object, "", "ConfigMap") &&
        !object_is(object, "", "Secret"))
        return NULL;
    json_t *placed = json_deep_copy(object);
    json_set_text(json_at(placed, "metadata"), "namespace",
                  str_or(json_str(object, "metadata.namespace"), namespace));
    char *key = world_key(json_text(placed, "kind"), json_text(placed, "metadata.namespace"),
                          json_text(placed, "metadata.name"));
    AUTO_JSON json_t *entry = json_pack("{soss*sb}", "object", placed, "by", by, "uncertain",
                                        uncertain && object_is(object, "", "Secret"));
    if (!json_at(json_object_get(world->entries, key), "by"))
        json_object_set(world->entries, key, entry);
    return key;
}

static json_t *entry_at(const World *world, const char *key)
{
    json_t *now = json_object_get(world->entries, key);
    json_t *before = json_object_get(world->earlier, key);
    return json_at(now, "by") || !before ? now : before;
}

json_t *world_answer(const World *world, const char *key)
{
    json_t *answer = json_object(), *unused;
    if (!str_ends(key, "/")) {
        json_object_set(answer, key, entry_at(world, key));
        return answer;
    }
    json_t *const maps[] = {world->entries, world->earlier};
    const char *each;
    for (size_t i = 0; i < COUNT(maps); i++)
        json_object_foreach (maps[i], each, unused)
            if (str_starts(each, key))
                json_object_set(answer, each, entry_at(world, each));
    return answer;
}

static json_t *ask(Visit *visit, const char *key)
{
    if (!json_object_get(visit->asked, key))
        json_object_set_new(visit->asked, key, world_answer(visit->world, key));
    return json_object_get(visit->asked, key);
}

const json_t *visit_find(Visit *visit, const char *kind, const char *namespace, const char *name)
{
    namespace = str_or(namespace, json_text(visit->object, "metadata.namespace"));
    AUTO_FREE char *key = world_key(kind, namespace, str_or(name, "?"));
    const json_t *entry = json_object_get(ask(visit, key), key);
    if (json_bool(entry, "uncertain", false))
        visit_lacks(visit, &(Err){0}, "the keys for Secret %s/%s", namespace, name);
    return json_at(entry, "object");
}

json_t *visit_list(Visit *visit, const char *kind, const char *namespace)
{
    AUTO_FREE char *prefix = namespace ? world_key(kind, namespace, "") : xasprintf("%s/", kind);
    json_t *answer = ask(visit, prefix), *objects = json_array(), *unused;
    AUTO_STRLIST StrList keys = {0};
    const char *key;
    json_object_foreach (answer, key, unused)
        strlist_add(&keys, key);
    strlist_sort(&keys);
    for (size_t i = 0; i < keys.count; i++)
        json_array_append(objects, json_at(json_object_get(answer, keys.items[i]), "object"));
    return objects;
}

bool visit_lacks(Visit *visit, Err *err, const char *format, ...)
{
    char what[MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    message_vformat(what, format, args);
    va_end(args);
    if (!json_has_text(visit->missing, what))
        json_array_append_new(visit->missing, json_string(what));
    return err_input(err, "%s cannot be had here", what);
}
