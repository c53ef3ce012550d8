#include "nodes/watched.h"

#include "base/str.h"
#include "nodes/mirror.h"

struct Watched {
    Mirror *mirror;
    void (*wake)(void *context);
    void *context;
};

static void notify(void *context, const json_t *before, const json_t *after)
{
    (void)before, (void)after;
    const Watched *watched = context;
    if (watched->wake)
        watched->wake(watched->context);
}

Watched *watched_start(Kube *kube, const Collection *collection, const char *const *fields,
                       void (*wake)(void *context), void *context)
{
    Watched *watched = NEW(Watched);
    *watched = (Watched){.wake = wake, .context = context};
    watched->mirror =
        mirror_start(kube, collection,
                     &(MirrorHandlers){.changed = notify, .context = watched, .fields = fields});
    return watched;
}

void watched_stop(Watched *watched)
{
    if (watched)
        mirror_stop(watched->mirror);
    free(watched);
}

json_t *watched_items(Watched *watched, Err *err)
{
    if (!mirror_ready(watched->mirror, err))
        return NULL;
    AUTO_STRLIST StrList keys = {0};
    const char *key;
    const json_t *object;
    json_object_foreach (mirror_objects(watched->mirror), key, object)
        strlist_add(&keys, key);
    strlist_sort(&keys);
    json_t *items = json_array();
    for (size_t i = 0; i < keys.count; i++)
        json_array_append(items, mirror_get(watched->mirror, keys.items[i]));
    return items;
}

void watched_update(Watched *watched, const json_t *object)
{
    mirror_put(watched->mirror, object);
}
