/* A CRD is established before a hook uses its kind, and before anything uses that of a hook. */
#include "sync/hooks.h"

#include "io/loop.h"
#include "sync/run.h"

#define DISCOVERY_RETRY ((Millis)200)

Item *hook_crd(const Sync *sync, const Hook *hook)
{
    AUTO_FREE char *key = crd_key_of(hook->item.resource);
    return map_get(&sync->items_by_key, key);
}

static bool is_missing_from_chart(const Item *item)
{
    const LiveObject *live = item_live(item);
    return item->shared_crd && (!live || live->health != HEALTH_HEALTHY);
}

Gate hook_provide_crds(Sync *sync, const Hook *hook)
{
    Item *own = hook_crd(sync, hook);
    Gate gate = own ? run_phases(sync, (Span){own, 1}, false) : gate_go();
    /* Helm makes all of crds/ first, and a hook's Job may count on that. */
    for (size_t first = 0, end = 0; first < sync->all.count && gate.answer == GATE_GO;
         first = MAX(end, first + 1)) {
        for (end = first; end < sync->all.count && is_missing_from_chart(&sync->all.items[end]);)
            end++;
        if (end > first)
            gate = run_phases(sync, (Span){sync->all.items + first, end - first}, false);
    }
    return gate;
}

Gate hook_await_established(Sync *sync, const Item *crd)
{
    Discovery *discovery = sync_discovery(sync);
    Err err;
    if (!discovery_refresh(discovery, 0, &err))
        return sync_failed(sync, REASON_CLUSTER_ERROR, &err);
    AUTO_JSON json_t *definition = item_object(crd);
    size_t i;
    const json_t *version;
    json_array_foreach (json_at(definition, "spec.versions"), i, version) {
        Resource kind = resource_of_crd(definition, version);
        if (json_bool(version, "served", false) &&
            !discovery_find(discovery, kind.group, kind.version, kind.kind))
            return gate_wait(REASON_WAITING_FOR_CRD, clock_now() + DISCOVERY_RETRY,
                             "waits for %s to be established", object_name(crd->id).text);
    }
    return gate_go();
}
