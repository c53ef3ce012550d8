#include "sync/observe/observe.h"

#include <strings.h>

#define CORE_GROUP "core.convoy.kumodo.io"
#define SOURCE_GROUP "source.convoy.kumodo.io"

static bool is_own_release(const Inventory *inventory, const ObjectId *id)
{
    return object_id_is(id, CORE_GROUP, "Release") && !inventory->target->remote &&
           str_eq(id->namespace, inventory->namespace) && str_eq(id->name, inventory->name);
}

/* *release stays NULL for a name that only a command deploys. */
static bool read_own_release(const Inventory *inventory, json_t **release, Err *err)
{
    return kube_read(inventory->target->store, &resource_releases, inventory->namespace,
                     inventory->name, NULL, release, err) ||
           err->status == HTTP_NOT_FOUND || err->status == HTTP_FORBIDDEN;
}

static bool refers_to(const json_t *release, const json_t *reference, const ObjectId *id)
{
    return str_eq(json_str(reference, "name"), id->name) &&
           str_eq(str_or(json_str(reference, "namespace"), json_str(release, "metadata.namespace")),
                  id->namespace);
}

static bool is_own_fleet(const json_t *release, const ObjectId *id)
{
    const json_t *owner = json_find(json_at(release, "metadata.ownerReferences"), "kind", "Fleet");
    return object_id_is(id, CORE_GROUP, "Fleet") && refers_to(release, owner, id);
}

static bool is_own_source(const json_t *release, const ObjectId *id)
{
    const json_t *source = json_at(release, "spec.source");
    const char *type = json_text(source, "type");
    return str_eq(id->group, SOURCE_GROUP) && strcasecmp(type, id->kind) == 0 &&
           refers_to(release, json_object_get(source, type), id);
}

bool self_observe(Sync *sync, Span span, Err *err)
{
    AUTO_JSON json_t *release = NULL;
    for (size_t i = 0; i < span.count && !sync->inventory->target->remote; i++) {
        Item *item = &span.items[i];
        if (item->track) /* it has been looked at */
            continue;
        if (!release && object_id_is(item->id, CORE_GROUP, "Fleet") &&
            !read_own_release(sync->inventory, &release, err))
            return false;
        item->is_self = is_own_release(sync->inventory, item->id) ||
                        (release && is_own_fleet(release, item->id));
    }
    return true;
}

bool self_holdings(Sync *sync, const ObjectId *id, char **why, Err *err)
{
    if (sync->inventory->target->remote ||
        !(str_eq(id->group, CORE_GROUP) || str_eq(id->group, SOURCE_GROUP)))
        return true;
    AUTO_JSON json_t *release = NULL;
    if (!read_own_release(sync->inventory, &release, err))
        return false;
    if (!release)
        return true;
    bool cluster = object_id_is(id, CORE_GROUP, "Cluster") &&
                   refers_to(release, json_at(release, "spec.clusterRef"), id);
    /* A Fleet and a Cluster go only after their Releases, but a deletion needs no source. */
    if (is_own_release(sync->inventory, id))
        str_assign(why, "a Release does not delete itself");
    else if (cluster || is_own_fleet(release, id) ||
             (is_own_source(release, id) && sync->purpose != SYNC_REMOVE))
        str_assign(why, "this Release runs on it");
    return true;
}
