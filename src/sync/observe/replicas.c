/* Replica floors. The render's own count is left out of what is applied: it only goes into a
 * create. */

#include "sync/object/fields.h"
#include "sync/observe/autoscalers.h"

enum { RAISE_TRIES = 5 };

static bool check_autoscaler(Sync *sync, Item *item, Err *err)
{
    CLEANUP(autoscalers_free) Autoscalers autoscalers = {0};
    if (!autoscalers_find(sync, &item, 1, &autoscalers, err))
        return false;
    Autoscaler autoscaler = autoscaler_of(&autoscalers, item->id);
    if (autoscaler == AUTOSCALER_UNKNOWN && !item->autoscaled)
        sync_tell(sync, CHANGE_WARNING, item->id, item->rule.number,
                  "it is under its floor, and is left there: this account may not list "
                  "autoscalers, so one may be in charge");
    item->autoscaled = autoscaler != AUTOSCALER_NONE;
    return true;
}

void replicas_note(Sync *sync, Entry *entry, const LiveObject *live)
{
    /* The floor may come with the very render that replaces the workload. */
    const Item *item = map_get(&sync->items_by_key, entry->id->key);
    bool kept = live->floored || (item && item->keeps_count);
    if (!kept || live->replicas == REPLICAS_UNKNOWN || live->replicas == entry->replicas ||
        !str_eq(live->uid, entry->uid))
        return;
    entry->replicas = live->replicas;
    sync->inventory->dirty = true;
}

bool replicas_observe(Sync *sync, Err *err)
{
    for (size_t i = 0; i < sync->all.count; i++) {
        Item *item = &sync->all.items[i];
        const LiveObject *live = item->keeps_count ? item_live(item) : NULL;
        Entry *entry = live ? record_find(sync_record(sync), item->id) : NULL;
        if (entry)
            replicas_note(sync, entry, live);
        if (!live || !item_is_under_floor(item, live) ||
            item->autoscaler_checked == live->item.version)
            continue;
        uint64_t version = live->item.version;
        if (!check_autoscaler(sync, item, err))
            return false;
        item->autoscaler_checked = version;
    }
    return autoscaled_observe(sync, sync->all, err);
}

int32_t replicas_to_create(const Item *item, const Entry *entry)
{
    bool seen = entry && entry->replicas != REPLICAS_UNKNOWN;
    return MAX(item->floor, seen ? entry->replicas : item->first_replicas);
}

bool replicas_raise(Sync *sync, Item *item, json_t **object, Err *err)
{
    AUTO_FREE char *path = resource_path(item->resource, item->id->namespace, item->id->name);
    AUTO_FREE char *write_path = xasprintf("%s?fieldManager=" REPLICAS_MANAGER, path);
    for (int tries = 1;; tries++) {
        int64_t replicas = json_int(*object, "spec.replicas", item->floor);
        if (replicas >= item->floor)
            return true;
        if (!check_autoscaler(sync, item, err))
            return false;
        if (item->autoscaled)
            return true;
        /* On the condition that nobody has scaled it up meanwhile. */
        AUTO_JSON json_t *patch = json_pack("{s:{s:s},s:{s:i}}", "metadata", "resourceVersion",
                                            json_text(*object, "metadata.resourceVersion"), "spec",
                                            "replicas", item->floor);
        KubeRequest request = {.method = "PATCH",
                               .path = write_path,
                               .body = patch,
                               .content_type = CONTENT_MERGE_PATCH};
        json_t *fresh = kube_call(sync_kube(sync), &request, err);
        if (fresh) {
            AUTO_FREE char *note =
                xasprintf("it had %lld replicas, under its floor, and is raised to %d",
                          (long long)replicas, item->floor);
            sync_tell(sync, CHANGE_WARNING, item->id, item->rule.number, note);
        } else if (err->status == HTTP_CONFLICT && tries < RAISE_TRIES) {
            fresh = kube_call(sync_kube(sync), &(KubeRequest){.path = path}, err);
        }
        if (!fresh)
            return false;
        json_decref(*object);
        *object = fresh;
    }
}
