/* A count in the render beside an autoscaler: it only goes into a create. */
#include "sync/observe/autoscalers.h"

#include "io/loop.h"
#include "sync/object/fields.h"

/* Autoscalers are not watched, so one may have come or gone. */
#define LOOK_AGAIN (30 * SECOND)

typedef struct {
    Sync *sync;
    Item **items;
    size_t count;
    Autoscalers autoscalers;
} Check;

bool autoscaler_has_count(Autoscaler autoscaler, int64_t rendered, int64_t present)
{
    /* A count of 0 turns an ordinary autoscaler off, so only we can set it or leave it. */
    return autoscaler == AUTOSCALER_FROM_ZERO ||
           (autoscaler == AUTOSCALER_FROM_ONE && rendered != 0 && present != 0);
}

static const char *count_owner(const json_t *object)
{
    AUTO_JSON json_t *count = json_pack("{s:{s:{}}}", "f:spec", "f:replicas");
    return fields_other_owner(object, count);
}

static bool needs_check(const Sync *sync, const Item *item)
{
    const LiveObject *live = item_live(item);
    bool taken = live && !live->owns_replicas;
    if (sync->purpose == SYNC_OBSERVE)
        return taken && item->phase == PHASE_WORKLOAD && item_state(sync, item) == STATE_DRIFTED;
    if (!item->has_replicas || (!taken && item_state(sync, item) == STATE_SYNCED))
        return false;
    bool changed = live && live->item.version != item->autoscaler_checked &&
                   (!item->autoscaled || item_state(sync, item) != STATE_SYNCED);
    return changed || !item->autoscaler_at || clock_now() > item->autoscaler_at + LOOK_AGAIN;
}

/* The autoscaler's taking the count is no drift, and its leaving is. */
static void judge_drift(const Check *check, const Item *item, const json_t *object)
{
    Entry *entry = record_find(sync_record(check->sync), item->id);
    if (!entry || !str_eq(entry->uid, json_str(object, "metadata.uid")) ||
        fields_own_replicas(object))
        return;
    Digest untouched = fields_fingerprint_with_replicas(object);
    if (item->autoscaled && digest_eq(&untouched, &entry->fields))
        entry->fields = fields_fingerprint(object);
    else if (!item->autoscaled && item->has_replicas && json_at(object, "spec.replicas") &&
             json_int(object, "spec.replicas", 0) != item->first_replicas &&
             fields_others_own_replicas(object))
        entry->fields = FINGERPRINT_OF_DRIFT;
}

static bool check_item(void *context, size_t index, Err *err)
{
    const Check *check = context;
    Item *item = check->items[index];
    const LiveObject *live = item_live(item);
    uint64_t version = live ? live->item.version : 0;
    int64_t rendered = item->has_replicas ? item->first_replicas : REPLICAS_UNKNOWN;
    Autoscaler autoscaler = autoscaler_of(&check->autoscalers, item->id);
    item->autoscaled =
        autoscaler_has_count(autoscaler, rendered, live ? live->replicas : REPLICAS_UNKNOWN);
    bool settled = item->autoscaled && item_state(check->sync, item) == STATE_SYNCED;
    if (live && !live->owns_replicas && !settled) {
        AUTO_JSON json_t *object = NULL;
        if (!sync_read(check->sync, item->resource ?: track_resource(item->track), item->id, NULL,
                       &object, err))
            return false;
        if (autoscaler == AUTOSCALER_UNKNOWN &&
            str_eq(count_owner(object), "kube-controller-manager"))
            autoscaler = AUTOSCALER_FROM_ONE;
        item->autoscaled = autoscaler_has_count(
            autoscaler, rendered, json_int(object, "spec.replicas", REPLICAS_UNKNOWN));
        judge_drift(check, item, object);
    }
    item->autoscaler = autoscaler;
    item->autoscaler_at = clock_now();
    item->autoscaler_checked = version;
    return true;
}

bool autoscaled_observe(Sync *sync, Span span, Err *err)
{
    Check check = {.sync = sync};
    for (size_t i = 0; i < span.count; i++)
        if (needs_check(sync, &span.items[i]))
            *ARRAY_PUSH(check.items, check.count) = &span.items[i];
    bool ok = check.count == 0 ||
              (autoscalers_find(sync, check.items, check.count, &check.autoscalers, err) &&
               task_each(check.count, KUBE_WINDOW, check_item, &check, err));
    autoscalers_free(&check.autoscalers);
    free(check.items);
    return ok;
}

bool autoscaled_count(Sync *sync, const Item *item, int64_t *count, char **uid, Err *err)
{
    *count = REPLICAS_UNKNOWN;
    if (!item->has_replicas ||
        !autoscaler_has_count(item->autoscaler, item->first_replicas, REPLICAS_UNKNOWN))
        return true;
    AUTO_JSON json_t *live = NULL;
    if (!item_read(sync, item, NULL, &live, err))
        return false;
    int64_t present = json_int(live, "spec.replicas", REPLICAS_UNKNOWN);
    if (live && autoscaler_has_count(item->autoscaler, item->first_replicas, present)) {
        *count = present;
        *uid = xstrdup(json_text(live, "metadata.uid"));
    }
    return true;
}
