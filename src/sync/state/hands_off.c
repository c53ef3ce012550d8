#include "sync/state/hands_off.h"

#include "io/loop.h"
#include "manifest/annotation.h"

#define LOOK_AGAIN MINUTE

/* Such an entry has the render's hash but no fingerprint, as nothing was written. */
static bool is_recorded_as_left(const Entry *entry)
{
    return entry && *entry->hash.hex && !*entry->fields.hex;
}

static bool is_if_absent(const Sync *sync, const Item *item, const LiveObject *live)
{
    /* An observer has no manifest to ask. */
    if (sync->purpose == SYNC_OBSERVE)
        return (live && live->if_absent) ||
               is_recorded_as_left(record_find(sync_record(sync), item->id));
    return item->if_absent;
}

bool item_is_left_alone(const Sync *sync, const Item *item)
{
    if (item->is_hook || item->ignored)
        return item->ignored;
    const LiveObject *live = item_live(item);
    if (!live)
        return item->left_unwatched;
    return !live->deleting && (live->hands_off || is_if_absent(sync, item, live));
}

bool object_is_left_alone(const Item *item, const json_t *existing)
{
    return existing && (item->if_absent || object_has_mark(existing, MARK_IGNORE));
}

bool hands_off_read(Sync *sync, const Item *item, const char *accept, json_t **object, Err *err)
{
    const Resource *resource = item->track ? track_resource(item->track) : item->resource;
    return sync_read(sync, resource, item->id, accept, object, err) ||
           err->status == HTTP_NOT_FOUND || err_wrap(err, "%s", object_name(item->id).text);
}

typedef struct {
    Sync *sync;
    Item **items;
} Search;

static bool look_for(void *context, size_t index, Err *err)
{
    const Search *search = context;
    Item *item = search->items[index];
    AUTO_JSON json_t *object = NULL;
    if (!hands_off_read(search->sync, item, ACCEPT_METADATA, &object, err))
        return false;
    item->left_unwatched =
        object_is_left_alone(item, object) || (object && is_if_absent(search->sync, item, NULL));
    return true;
}

bool hands_off_observe(Sync *sync, Err *err)
{
    AUTO_FREE Item **items = NULL;
    size_t count = 0;
    for (size_t i = 0; i < sync->all.count; i++) {
        Item *item = &sync->all.items[i];
        if (!item->track || item->ignored || item_live(item))
            item->left_unwatched = false;
        else if (item->if_absent || is_recorded_as_left(record_find(sync_record(sync), item->id)))
            *ARRAY_PUSH(items, count) = item;
    }
    return task_each(count, KUBE_WINDOW, look_for, &(Search){sync, items}, err);
}

static void record_as_left(Sync *sync, Item *item)
{
    const LiveObject *live = item_live(item);
    Entry *entry = record_find(sync_record(sync), item->id);
    if (entry && digest_eq(&entry->hash, &item->hash) && (live || is_recorded_as_left(entry)))
        return;
    entry = entry_prepare(sync, item);
    /* We wrote it, and were stopped before we could note that. */
    if (!entry->uid && live && *live->fields.hex)
        plan_written(sync_record(sync), entry, live->uid, false);
    /* A protection that is new in the manifest never reaches the object, so it stops being ours. */
    if (item->keep > (live ? live->keep : KEEP_NO))
        free(TAKE(entry->uid));
    entry->hash = item->hash;
    entry->fields = (Digest){""};
    item->repairing = false;
    sync->inventory->dirty = true;
    if (item->if_absent)
        sync_tell(sync, CHANGE_KEPT, item->id, item->rule.number,
                  "it exists, and is annotated to be only created");
}

static void note_item(Sync *sync, Item *item)
{
    bool left = item_is_left_alone(sync, item), paused = left && !item->if_absent;
    Entry *entry = item->ignored ? record_find(sync_record(sync), item->id) : NULL;
    if (entry)
        entry_forget(sync, entry);
    if (left && !item->borrowed && (item->if_absent || item->left_unwatched))
        record_as_left(sync, item);
    if (paused && !item->told_left)
        sync_tell(sync, CHANGE_WARNING, item->id, item->rule.number,
                  item->ignored ? "it is not applied: its manifest has Flux's reconcile: disabled "
                                  "or ssa: Ignore"
                                : "it is left as it is: the live object has Flux's reconcile: "
                                  "disabled or ssa: Ignore");
    item->told_left = paused;
}

void hands_off_note(Sync *sync, Span span)
{
    for (size_t i = 0; i < span.count; i++)
        note_item(sync, &span.items[i]);
}

Millis hands_off_look_again(const Sync *sync)
{
    for (size_t i = 0; i < sync->all.count; i++) {
        const Item *item = &sync->all.items[i];
        if (item->left_unwatched || (item->if_absent && item->borrowed))
            return clock_now() + LOOK_AGAIN;
    }
    return NEVER;
}
