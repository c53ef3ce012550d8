/* An Item's object: as text, and in the cluster. */
#include "sync/state/engine.h"

#include "sync/state/hands_off.h"

void item_seal(Item *item, const json_t *object, const char *position)
{
    item->position = xstrdup(position);
    item->body = apply_body(object);
    item->hash = digest_of_text(item->body);
}

void explanation_free(Explanation *explanation)
{
    if (explanation)
        free(explanation->text);
    free(explanation);
}

void item_clear(Item *item)
{
    free(item->id);
    free(item->body);
    free(item->resting_body);
    free(item->position);
    explanation_free(item->explanation);
    repairs_free(item->repairs);
    free(item->ignoring);
}

const char *item_body(const Item *item)
{
    if (!item->body && item->resting_body)
        ((Item *)item)->body = unsqueeze(item->resting_body);
    return item->body;
}

void sync_rest(Sync *sync)
{
    for (size_t i = 0; i < sync->all.count; i++) {
        Item *item = &sync->all.items[i];
        if (item->body && !item->resting_body)
            item->resting_body = squeeze(item->body);
        free(TAKE(item->body));
    }
}

json_t *item_object(const Item *item)
{
    Err err;
    return json_parse(item_body(item), strlen(item_body(item)), &err);
}

bool item_read(const Sync *sync, const Item *item, const char *accept, json_t **out, Err *err)
{
    return sync_read(sync, item->resource, item->id, accept, out, err);
}

const LiveObject *item_live(const Item *item)
{
    return track_find(item->track, item->id);
}

bool item_is_under_floor(const Item *item, const LiveObject *live)
{
    return item->floored && live && live->replicas != REPLICAS_UNKNOWN &&
           live->replicas < item->floor;
}

ObjectState item_state(const Sync *sync, const Item *item)
{
    const LiveObject *live = item_live(item);
    if ((item->borrowed && live) || item_is_left_alone(sync, item))
        return STATE_SYNCED;
    ObjectState state = decide_state(&item->hash, record_find(sync_record(sync), item->id), live);
    if (state == STATE_DRIFTED && (item->allows_drift || (live && live->allows_drift)))
        state = STATE_SYNCED;
    return state == STATE_SYNCED && item_is_under_floor(item, live) && !item->autoscaled
               ? STATE_DRIFTED
               : state;
}
