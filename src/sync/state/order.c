/* Puts the items of a render in order, and links them. */
#include "sync/state/engine.h"

#include "gate/order.h"

static int compare_items(const void *left, const void *right)
{
    const Item *a = left, *b = right;
    if (a->rule.number != b->rule.number)
        return a->rule.number < b->rule.number ? -1 : 1;
    if (a->phase != b->phase)
        return a->phase < b->phase ? -1 : 1;
    /* By key, so that the order of files has no say in a sync's id. */
    int by_key = strcmp(a->id->key, b->id->key);
    return by_key ? by_key : (a->index > b->index) - (a->index < b->index);
}

void sync_arrange(Sync *sync)
{
    if (sync->all.count == 0)
        return;
    qsort(sync->all.items, sync->all.count, sizeof(Item), compare_items);
    for (size_t i = 0; i < sync->all.count; i++) {
        Item *item = &sync->all.items[i];
        if (i == 0 || item->rule.number != item[-1].rule.number)
            *ARRAY_PUSH(sync->waves, sync->wave_count) = (Wave){item->rule, {item, 0}};
        Wave *wave = &sync->waves[sync->wave_count - 1];
        wave_rule_merge(&wave->rule, &item->rule);
        wave->span.count++;
    }
}

/* A chart's crds/ folder comes before all its templates. */
static void put_shared_crds_first(Span all)
{
    int32_t first = INT32_MAX;
    for (size_t i = 0; i < all.count; i++)
        first = MIN(first, all.items[i].rule.number);
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i].shared_crd && all.items[i].rule.number == 0)
            all.items[i].rule.number = first;
}

static bool refuse_duplicates(Sync *sync, Err *err)
{
    AUTO_MAP Map seen = {0};
    size_t kept = 0;
    bool ok = true;
    for (size_t i = 0; i < sync->all.count; i++) {
        Item *item = &sync->all.items[i];
        const Item *first = map_get(&seen, item->id->key);
        /* Subcharts often ship the same CRD, and Helm takes the first. */
        if (first && first->shared_crd && item->shared_crd) {
            item_clear(item);
            continue;
        }
        if (first && ok)
            ok = err_input(err, "%s: %s is defined twice; the first is at %s", item->position,
                           object_name(item->id).text, first->position);
        sync->all.items[kept] = *item;
        map_put(&seen, item->id->key, &sync->all.items[kept++]);
    }
    sync->all.count = kept;
    return ok;
}

static bool link_items(Sync *sync, Discovery *discovery, Err *err)
{
    for (size_t i = 0; i < sync->all.count; i++)
        map_put(&sync->items_by_key, sync->all.items[i].id->key, &sync->all.items[i]);
    for (size_t i = 0; i < sync->all.count; i++) {
        Item *item = &sync->all.items[i];
        const Resource *resource = item->resource;
        if (!strchr(resource->group, '.'))
            continue;
        AUTO_FREE char *key = crd_key_of(resource);
        item->crd = map_get(&sync->items_by_key, key);
        if (item->crd && item->crd->rule.number > item->rule.number &&
            !discovery_find(discovery, resource->group, resource->version, resource->kind))
            return err_input(err, "%s: %s is in wave %d, before its CRD (%s) in wave %d",
                             item->position, object_name(item->id).text, item->rule.number,
                             item->crd->position, item->crd->rule.number);
    }
    return true;
}

void sync_identify(Sync *sync)
{
    sync->id = (Digest){""};
    for (size_t i = 0; i < sync->all.count; i++)
        digest_add_text(&sync->id, sync->all.items[i].hash.hex);
    for (size_t i = 0; i < sync->hook_count && sync->all.count > 0; i++)
        digest_add_text(&sync->id, sync->hooks[i].item.hash.hex);
    if (sync->namespace_metadata && sync->all.count > 0) {
        AUTO_FREE char *text = json_to_text(sync->namespace_metadata);
        digest_add_text(&sync->id, text);
    }
}

bool sync_order_items(Sync *sync, Err *err)
{
    if (!refuse_duplicates(sync, err))
        return false;
    put_shared_crds_first(sync->all);
    sync_arrange(sync);
    sync_identify(sync);
    return link_items(sync, sync_discovery(sync), err);
}
