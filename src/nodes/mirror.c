#include "nodes/mirror.h"

#include "base/map.h"
#include "base/str.h"

typedef struct {
    uint64_t version;
    unsigned listing;
} Seen;

struct Mirror {
    Watch *watch;
    MirrorHandlers handlers;
    json_t *objects;
    Map seen; /* by the same keys */
    bool listed, spans_namespaces;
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

json_t *object_cut_down(const json_t *object, const char *const *paths)
{
    json_t *kept = json_object();
    keep_field(kept, object, "metadata.name");
    keep_field(kept, object, "metadata.namespace");
    keep_field(kept, object, "metadata.uid");
    for (const char *const *path = paths; *path; path++)
        keep_field(kept, object, *path);
    return kept;
}

/* kept is taken over, and is NULL for an object that is gone. */
static void replace(Mirror *mirror, const char *name, json_t *kept)
{
    AUTO_JSON json_t *before = json_incref(mirror_get(mirror, name)), *after = kept;
    if (after) {
        json_object_set(mirror->objects, name, after);
    } else {
        json_object_del(mirror->objects, name);
        free(map_remove(&mirror->seen, name));
    }
    if (before != after && !json_equal(before, after))
        mirror->handlers.changed(mirror->handlers.context, before, after);
}

static void on_object(void *context, json_t *object, bool deleted)
{
    Mirror *mirror = context;
    AUTO_FREE char *name = mirror->spans_namespaces
                               ? xasprintf("%s/%s", json_text(object, "metadata.namespace"),
                                           json_text(object, "metadata.name"))
                               : xstrdup(json_text(object, "metadata.name"));
    Seen *seen = map_get(&mirror->seen, name);
    if (!seen)
        map_put(&mirror->seen, name, seen = NEW(Seen));
    seen->listing = watch_listing(mirror->watch);
    if (object_version(object) < seen->version && !watch_overrules(mirror->watch, seen->version))
        return;
    seen->version = object_version(object);
    json_object_del(json_at(object, "metadata"), "managedFields");
    if (deleted)
        replace(mirror, name, NULL);
    else if (mirror->handlers.fields)
        replace(mirror, name, object_cut_down(object, mirror->handlers.fields));
    else
        replace(mirror, name,
                mirror->handlers.keep ? mirror->handlers.keep(object) : json_incref(object));
}

static void on_failure_change(void *context)
{
    const Mirror *mirror = context;
    mirror->handlers.changed(mirror->handlers.context, NULL, NULL);
}

static void on_listed(void *context)
{
    Mirror *mirror = context;
    MAP_EACH (&mirror->seen, entry) {
        const Seen *seen = entry->value;
        /* What we made after the listing's snapshot is not in it, and is not gone. */
        if (seen->listing != watch_listing(mirror->watch) &&
            watch_overrules(mirror->watch, seen->version))
            replace(mirror, entry->key, NULL);
    }
    mirror->listed = true;
    on_failure_change(mirror);
}

Mirror *mirror_start(Kube *kube, const Collection *collection, const MirrorHandlers *handlers)
{
    Mirror *mirror = NEW(Mirror);
    *mirror = (Mirror){.handlers = *handlers,
                       .objects = json_object(),
                       .spans_namespaces =
                           collection->resource->namespaced && str_empty(collection->namespace)};
    mirror->watch = watch_start(kube, collection,
                                &(WatchHandlers){mirror, on_object, on_listed, on_failure_change});
    return mirror;
}

void mirror_stop(Mirror *mirror)
{
    if (!mirror)
        return;
    watch_stop(mirror->watch);
    MAP_FREE_VALUES(&mirror->seen, free);
    json_decref(mirror->objects);
    free(mirror);
}

bool mirror_ready(Mirror *mirror, Err *err)
{
    return watch_ready(mirror->watch, err);
}

bool mirror_is_current(const Mirror *mirror)
{
    return mirror && mirror->listed && !watch_failure(mirror->watch);
}

json_t *mirror_objects(const Mirror *mirror)
{
    return mirror ? mirror->objects : NULL;
}

json_t *mirror_get(const Mirror *mirror, const char *name)
{
    return json_object_get(mirror_objects(mirror), name);
}

void mirror_put(Mirror *mirror, const json_t *object)
{
    if (object_version(object) <= watch_position(mirror->watch))
        return;
    AUTO_JSON json_t *copy = json_deep_copy(object);
    on_object(mirror, copy, false);
}
