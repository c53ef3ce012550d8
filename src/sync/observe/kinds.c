/* Objects whose kind something else registers while the sync runs. */
#include "sync/observe/kinds.h"

#include "io/loop.h"
#include "sync/state/holders.h"

#define LEAST_BETWEEN_LOOKS (SECOND / 2)
#define MOST_BETWEEN_LOOKS (15 * SECOND)

const Resource *kind_guess(Discovery *discovery, const json_t *object)
{
    const char *api_version = json_text(object, "apiVersion"), *kind = json_text(object, "kind");
    AUTO_FREE char *group = api_version_group(api_version);
    AUTO_FREE char *plural = str_lower(xasprintf("%ss", kind));
    const Resource *other = discovery_find(discovery, group, NULL, kind);
    bool namespaced = json_str(object, "metadata.namespace") ||
                      !(str_starts(kind, "Cluster") || str_eq(group, "constraints.gatekeeper.sh"));
    return discovery_expect(discovery, &(Resource){group, api_version_version(api_version), kind,
                                                   other ? other->plural : plural,
                                                   other ? other->namespaced : namespaced});
}

static void reseal_hook(Sync *sync, Item *item, json_t *object, const char *position)
{
    for (size_t i = 0; i < sync->hook_count; i++) {
        if (&sync->hooks[i].item != item)
            continue;
        Sync scratch = {0};
        hooks_add(&scratch, *item, object, &sync->hooks[i].rule, position);
        *item = scratch.hooks->item;
        free(scratch.hooks);
    }
}

/* The guess at its scope was wrong. It becomes what a Sync that is made from now on would have,
 * and the run goes on under that id, so that a restart takes it for the same render. */
static void change_scope(Sync *sync, Item *item)
{
    const Resource *resource = item->resource;
    const char *namespace = resource->namespaced ? sync->namespace : "";
    AUTO_JSON json_t *object = item_object(item);
    json_set_text(json_at(object, "metadata"), "namespace", namespace);
    AUTO_FREE ObjectId *old_id = item->id;
    AUTO_FREE char *position = TAKE(item->position);
    free(TAKE(item->body));
    free(TAKE(item->resting_body));
    item->id = object_id_new(resource->group, resource->kind, namespace, old_id->name);
    if (item->is_hook) {
        reseal_hook(sync, item, object, position);
    } else {
        item_seal(item, object, position);
        map_remove(&sync->items_by_key, old_id->key);
        map_put(&sync->items_by_key, item->id->key, item);
        holders_remove(sync);
        holders_add(sync);
    }
    bool recorded = sync_matches_record(sync);
    sync_identify(sync);
    if (!recorded)
        return;
    sync_record(sync)->run.id = sync->id;
    sync->inventory->dirty = true;
    watch_stop(TAKE(sync->inventory_watch));
}

static const Resource *served(const Sync *sync, const Item *item)
{
    return discovery_find(sync_discovery(sync), item->id->group, item->resource->version,
                          item->id->kind);
}

void kinds_settle(Sync *sync, Span span)
{
    for (size_t i = 0; i < span.count; i++) {
        Item *item = &span.items[i];
        const Resource *resource = item->awaits_kind ? served(sync, item) : NULL;
        if (!resource || (sync->forces_namespace && !resource->namespaced))
            continue;
        bool guessed_right = resource->namespaced == item->resource->namespaced;
        item->resource = resource;
        item->awaits_kind = false;
        if (!guessed_right)
            change_scope(sync, item);
    }
}

static const Item *first_waiting(Span span)
{
    for (size_t i = 0; i < span.count; i++)
        if (span.items[i].awaits_kind && !span.items[i].ignored)
            return &span.items[i];
    return NULL;
}

bool kinds_look(Sync *sync, Span span, Err *err)
{
    if (!first_waiting(span))
        return true;
    if (!discovery_refresh(sync_discovery(sync), LEAST_BETWEEN_LOOKS, err))
        return false;
    kinds_settle(sync, span);
    return true;
}

Gate kinds_gate(const Sync *sync, Span span)
{
    const Item *item = first_waiting(span);
    if (!item)
        return gate_go();
    if (served(sync, item) && sync->forces_namespace)
        return gate_stop(REASON_INVALID,
                         "%s: %s %s is cluster-scoped, and the namespace in fleet.yaml allows only "
                         "namespaced objects; use defaultNamespace",
                         item->position, item->id->kind, item->id->name);
    /* No watch tells of a new kind. The longer it takes, the less often it is asked for. */
    Millis now = clock_now(), delay = (now - sync_record(sync)->run.tried_at) / 10;
    return gate_wait(REASON_WAITING_FOR_CRD,
                     now + MAX(LEAST_BETWEEN_LOOKS, MIN(delay, MOST_BETWEEN_LOOKS)),
                     "%s waits for the cluster to serve %s in %s/%s", object_name(item->id).text,
                     item->id->kind, item->id->group, item->resource->version);
}

Gate hook_await_kind(Sync *sync, const Hook *hook)
{
    Span span = {&sync->hooks[hook - sync->hooks].item, 1};
    Err err;
    return kinds_look(sync, span, &err) ? kinds_gate(sync, span)
                                        : sync_failed(sync, REASON_CLUSTER_ERROR, &err);
}
