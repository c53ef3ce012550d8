/* What becomes of a hook's object once no hook of the render has its name. */

#include "sync/delete/remove.h"

typedef struct {
    Sync *sync;
    Entry **entries;
    size_t count;
} Leftovers;

static bool examine(void *context, size_t index, Err *err)
{
    const Leftovers *leftovers = context;
    Sync *sync = leftovers->sync;
    Entry *entry = leftovers->entries[index];
    const ObjectId *id = entry->id;
    const Resource *resource = sync_resource(sync, id);
    AUTO_JSON json_t *object = NULL;
    if (resource && !sync_read(sync, resource, id, ACCEPT_METADATA, &object, err) &&
        err->status != HTTP_NOT_FOUND && !goes_with_namespace(sync, entry, err))
        return err_wrap(err, "%s", object_name(id).text);
    /* A generated name is that of one run, and the next run takes its place. */
    bool named = object && !json_str(object, "metadata.generateName");
    entry->leftover = named && hook_is_helms(object)            ? LEFTOVER_ORPHANED
                      : named && entry->phase != PHASE_WORKLOAD ? LEFTOVER_UNTIL_DELETION
                                                                : LEFTOVER_PRUNED;
    return true;
}

bool hooks_examine_leftovers(Sync *sync, Err *err)
{
    Leftovers leftovers = {.sync = sync};
    MAP_EACH (&sync_record(sync)->entries, slot) {
        Entry *entry = slot->value;
        if (entry->hook && entry->leftover == LEFTOVER_UNKNOWN && is_stray(sync, entry))
            *ARRAY_PUSH(leftovers.entries, leftovers.count) = entry;
    }
    bool ok = task_each(leftovers.count, KUBE_WINDOW, examine, &leftovers, err);
    free(leftovers.entries);
    return ok;
}

Gate hooks_orphan_leftovers(Sync *sync)
{
    Err err;
    if (!hooks_examine_leftovers(sync, &err))
        return sync_failed(sync, REASON_PRUNE_FAILED, &err);
    MAP_EACH (&sync_record(sync)->entries, slot) {
        Entry *entry = slot->value;
        if (entry->leftover != LEFTOVER_ORPHANED || !entry->hook || hooks_include(sync, entry->id))
            continue;
        sync_tell(sync, CHANGE_KEPT, entry->id, entry->wave,
                  "a Helm hook made it, so only its delete policy removes it");
        entry_forget(sync, entry);
    }
    return gate_go();
}

void hooks_claim_entries(Sync *sync)
{
    for (size_t i = 0; i < sync->hook_count && sync->purpose == SYNC_APPLY; i++) {
        Entry *entry = record_find(sync_record(sync), sync->hooks[i].item.id);
        if (entry)
            entry->hook = true;
    }
    for (size_t i = 0; i < sync->all.count; i++) {
        Entry *entry = record_find(sync_record(sync), sync->all.items[i].id);
        if (entry)
            entry->hook = false;
    }
}
