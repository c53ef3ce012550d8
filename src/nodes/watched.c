#include "nodes/watched.h"

#include "base/map.h"
#include "kube/watch.h"

typedef struct {
    json_t *object;
    uint64_t version;
    unsigned listing;
} Copy;

struct Watched {
    Watch *watch;
    const char *const *fields;
    void (*wake)(void *context);
    void *context;
    Map copies; /* by "namespace/name" */
};

static void keep_field(json_t *to, const json_t *from, const char *path)
{
    json_t *value = json_at(from, path);
    if (!value)
        return;
    const char *dot = strrchr(path, '.');
    AUTO_FREE char *parent = dot ? xstrndup(path, (size_t)(dot - path)) : NULL;
    json_object_set(dot ? json_ensure(to, parent) : to, dot ? dot + 1 : path, value);
}

static json_t *cut_down(const Watched *watched, const json_t *object)
{
    json_t *kept = json_object();
    keep_field(kept, object, "metadata.name");
    keep_field(kept, object, "metadata.namespace");
    keep_field(kept, object, "metadata.uid");
    for (const char *const *field = watched->fields; *field; field++)
        keep_field(kept, object, *field);
    return kept;
}

static char *key_of(const json_t *object)
{
    return xasprintf("%s/%s", json_text(object, "metadata.namespace"),
                     json_text(object, "metadata.name"));
}

static void notify(void *context)
{
    const Watched *watched = context;
    if (watched->wake)
        watched->wake(watched->context);
}

static void drop(Watched *watched, const char *key)
{
    Copy *copy = map_remove(&watched->copies, key);
    if (copy)
        json_decref(copy->object);
    free(copy);
}

static void store(Watched *watched, Copy *copy, const json_t *object)
{
    if (object_version(object) < copy->version &&
        str_eq(json_str(object, "metadata.uid"), json_str(copy->object, "metadata.uid")))
        return;
    AUTO_JSON json_t *before = copy->object;
    copy->object = cut_down(watched, object);
    copy->version = object_version(object);
    if (!json_equal(before, copy->object))
        notify(watched);
}

static void on_object(void *context, json_t *object, bool deleted)
{
    Watched *watched = context;
    AUTO_FREE char *key = key_of(object);
    if (deleted) {
        drop(watched, key);
        notify(watched);
        return;
    }
    Copy *copy = map_get(&watched->copies, key);
    if (!copy)
        map_put(&watched->copies, key, copy = NEW(Copy));
    copy->listing = watch_listing(watched->watch);
    store(watched, copy, object);
}

static void on_listed(void *context)
{
    Watched *watched = context;
    MAP_EACH (&watched->copies, entry)
        if (((Copy *)entry->value)->listing != watch_listing(watched->watch))
            drop(watched, entry->key);
    notify(watched);
}

Watched *watched_start(Kube *kube, const Collection *collection, const char *const *fields,
                       void (*wake)(void *context), void *context)
{
    Watched *watched = NEW(Watched);
    *watched = (Watched){.fields = fields, .wake = wake, .context = context};
    watched->watch =
        watch_start(kube, collection, &(WatchHandlers){watched, on_object, on_listed, notify});
    return watched;
}

void watched_stop(Watched *watched)
{
    if (!watched)
        return;
    watch_stop(watched->watch);
    MAP_EACH (&watched->copies, entry)
        drop(watched, entry->key);
    map_free(&watched->copies);
    free(watched);
}

json_t *watched_items(Watched *watched, Err *err)
{
    if (!watch_ready(watched->watch, err))
        return NULL;
    AUTO_STRLIST StrList keys = {0};
    MAP_EACH (&watched->copies, entry)
        strlist_add(&keys, entry->key);
    strlist_sort(&keys);
    json_t *items = json_array();
    for (size_t i = 0; i < keys.count; i++)
        json_array_append(items, ((Copy *)map_get(&watched->copies, keys.items[i]))->object);
    return items;
}

void watched_update(Watched *watched, const json_t *object)
{
    AUTO_FREE char *key = key_of(object);
    Copy *copy = map_get(&watched->copies, key);
    if (copy && str_eq(json_str(object, "metadata.uid"), json_str(copy->object, "metadata.uid")))
        store(watched, copy, object);
}
