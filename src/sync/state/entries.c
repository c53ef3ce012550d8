/* The entries of the record, as one Sync sees them. */
#include "sync/state/engine.h"

char *track_key(const ObjectId *id)
{
    return xasprintf("%s/%s/%s", id->group, id->kind, id->namespace);
}

Track *entry_track(const Sync *sync, const Entry *entry)
{
    AUTO_FREE char *key = track_key(entry->id);
    return map_get(&sync->tracks, key);
}

const LiveObject *entry_live(const Sync *sync, const Entry *entry)
{
    return track_find(entry_track(sync, entry), entry->id);
}

const char *entry_wanted_by(const Sync *sync, const Entry *entry)
{
    return sync->host.wanted_by ? sync->host.wanted_by(sync->host.context, entry->id->key) : NULL;
}

void entry_forget(Sync *sync, Entry *entry)
{
    record_remove(sync_record(sync), entry);
    sync->inventory->dirty = true;
}

Entry *entry_prepare(Sync *sync, Item *item)
{
    ObjectState state = item_state(sync, item);
    item->repairing |= state == STATE_DRIFTED || state == STATE_MISSING;
    Entry *entry = plan_intend(sync_record(sync), item->id);
    entry->failed = entry->failed && item_live(item);
    entry->hook = item->is_hook && !map_get(&sync->items_by_key, item->id->key);
    entry->wave = item->rule.number;
    entry->phase = item->phase;
    entry->expires = item->expires;
    return entry;
}

bool is_stray(const Sync *sync, const Entry *entry)
{
    return !map_get(&sync->items_by_key, entry->id->key) && !hooks_hold(sync, entry);
}

static int compare_strays(const void *left, const void *right)
{
    const Entry *a = *(Entry *const *)left, *b = *(Entry *const *)right;
    return deletion_order(a, b) ?: strcmp(a->id->key, b->id->key);
}

Entry **strays_in_order(const Sync *sync, size_t *count)
{
    Entry **strays = NULL;
    *count = 0;
    MAP_EACH (&sync_record(sync)->entries, slot)
        if (is_stray(sync, slot->value))
            *ARRAY_PUSH(strays, *count) = slot->value;
    if (strays)
        qsort(strays, *count, sizeof *strays, compare_strays);
    return strays;
}

static bool world_is_rendered(const void *sync, const Entry *entry)
{
    return !is_stray(sync, entry);
}

static const LiveObject *world_live(const void *sync, const Entry *entry)
{
    return entry_live(sync, entry) ?: map_get(&((const Sync *)sync)->unseen, entry->id->key);
}

static bool world_is_wanted(const void *sync, const Entry *entry)
{
    return entry_wanted_by(sync, entry) != NULL;
}

World sync_world(const Sync *sync)
{
    return (World){sync, &sync->inventory->owner, world_is_rendered, world_live, world_is_wanted};
}
