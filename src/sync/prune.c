/* Deletes what is no longer rendered, a batch at a time in reverse order. */
#include "sync/remove.h"

#include "io/loop.h"
#include "sync/run.h"

/* A watch tells when an object is gone, unless it has lost our label or its API is down. */
#define LOOK_AGAIN (15 * SECOND)

typedef struct {
    Sync *sync;
    Removal *removals;
    size_t count;
} Batch;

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

static void forget(Sync *sync, Entry *entry)
{
    record_remove(sync_record(sync), entry);
    sync->inventory->dirty = true;
}

static StrayPlan plan_for(const Sync *sync, const Entry *entry)
{
    return plan_stray(&sync_record(sync)->run, entry, &sync->policy);
}

/* Orphans that stay are listed for a later prune, until they are gone or have changed hands. */
static void forget_lost_orphans(Sync *sync)
{
    MAP_EACH (&sync_record(sync)->entries, slot) {
        Entry *entry = slot->value;
        if (entry->orphaned && plan_for(sync, entry) == STRAY_RETURN) {
            if (entry->uid)
                sync_tell(sync, CHANGE_KEPT, entry->id, entry->wave,
                          "the failed sync did not create it");
            forget(sync, entry);
            continue;
        }
        bool stays = plan_for(sync, entry) == STRAY_LEAVE || map_get(&sync->spared, entry->id->key);
        const Track *track = entry->orphaned && stays ? entry_track(sync, entry) : NULL;
        if (!track)
            continue;
        const char *why;
        Fate fate = decide_fate(entry, track_find(track, entry->id), &sync->inventory->owner,
                                &sync->policy, &why);
        if (fate == FATE_GONE || fate == FATE_FOREIGN)
            forget(sync, entry);
    }
}

static const char *wanted_by(const Sync *sync, const Entry *entry)
{
    return sync->host.wanted_by ? sync->host.wanted_by(sync->host.context, entry->id->key) : NULL;
}

static bool inspect_one(void *context, size_t index, Err *err)
{
    const Batch *batch = context;
    Removal *removal = &batch->removals[index];
    const LiveObject *live =
        track_find(entry_track(batch->sync, removal->entry), removal->entry->id);
    /* While many wait for finalizers, each wake would read them all; only the first is named. */
    if (index > 0 && live && live->deleting && str_eq(live->uid, removal->entry->uid)) {
        removal->fate = FATE_TERMINATING;
        return true;
    }
    return removal_inspect(batch->sync, removal, err);
}

static bool delete_one(void *context, size_t index, Err *err)
{
    const Batch *batch = context;
    return removal_delete(batch->sync, &batch->removals[index], err);
}

/* Leaves what another Release is about to take. True if anything is left to delete. */
static bool hand_over(const Batch *batch)
{
    bool deletes = false;
    for (size_t i = 0; i < batch->count; i++) {
        Removal *removal = &batch->removals[i];
        const char *heir =
            removal->fate == FATE_DELETE ? wanted_by(batch->sync, removal->entry) : NULL;
        if (heir) {
            removal->fate = FATE_KEEP;
            removal->note = xasprintf("Release %s renders it now", heir);
        }
        deletes |= removal->fate == FATE_DELETE;
    }
    return deletes;
}

static Gate delete_batch(Batch *batch)
{
    Sync *sync = batch->sync;
    Err err;
    if (!task_each(batch->count, KUBE_WINDOW, inspect_one, batch, &err))
        return sync_failed(sync, REASON_PRUNE_FAILED, &err);
    if (!hand_over(batch))
        return gate_go();
    Gate gate = sync_permit(sync, ACT_PRUNE);
    if (gate.answer == GATE_GO && sync_record(sync)->run.state == RUN_APPLIED)
        gate = sync_permit(sync, ACT_REPAIR);
    if (gate.answer != GATE_GO)
        return gate;
    if ((!inventory_is_locked(sync->inventory) && !sync_lock(sync, &err)) ||
        !task_each(batch->count, KUBE_WINDOW, delete_one, batch, &err))
        return sync_failed(sync, REASON_PRUNE_FAILED, &err);
    return gate;
}

/* Notes one result in the record, and gives what there is to wait for. */
static Gate settle(Sync *sync, const Removal *removal, bool more_follow)
{
    Entry *entry = removal->entry;
    bool removing = sync->purpose == SYNC_REMOVE;
    if (removal->fate == FATE_KEEP || removal->fate == FATE_FOREIGN)
        sync_tell(sync, CHANGE_KEPT, entry->id, entry->wave, removal->note);
    if (removal->fate == FATE_TERMINATING && (more_follow || removing))
        return gate_wait(REASON_WAITING_FOR_DELETION, clock_now() + LOOK_AGAIN,
                         "waits for %s to be deleted%s%s", object_name(entry->id).text,
                         str_empty(removal->note) ? "" : "; ", str_or(removal->note, ""));
    if (removal->fate == FATE_UNKNOWN && removing)
        return gate_wait(REASON_WAITING_FOR_DELETION, clock_now() + LOOK_AGAIN,
                         "cannot delete %s: %s", object_name(entry->id).text, removal->note);
    if (removal->fate == FATE_UNKNOWN)
        sync_tell(sync, CHANGE_KEPT, entry->id, entry->wave, removal->note);
    if (!removing && (removal->fate == FATE_KEEP || removal->fate == FATE_UNKNOWN))
        map_put(&sync->spared, entry->id->key, sync);
    else
        forget(sync, entry);
    return gate_go();
}

static Gate prune_batch(Sync *sync, Entry **strays, size_t count, bool more_follow)
{
    AUTO_FREE Removal *removals = xcalloc(count, sizeof *removals);
    for (size_t i = 0; i < count; i++)
        removals[i] = (Removal){.entry = strays[i], .fate = FATE_UNKNOWN};
    Gate gate = delete_batch(&(Batch){sync, removals, count});
    bool whole = gate.answer == GATE_GO;
    for (size_t i = 0; i < count; i++) {
        if (whole || removals[i].fate == FATE_GONE) {
            Gate next = settle(sync, &removals[i], more_follow);
            gate = gate.answer == GATE_GO ? next : gate;
        }
        removal_clear(&removals[i]);
    }
    return gate;
}

Gate run_prune(Sync *sync, PruneScope scope)
{
    forget_lost_orphans(sync);
    size_t all, count = 0;
    AUTO_FREE Entry **strays = strays_in_order(sync, &all);
    for (size_t i = 0; i < all; i++)
        if (plan_for(sync, strays[i]) == STRAY_DELETE &&
            !map_get(&sync->spared, strays[i]->id->key) &&
            (scope == PRUNE_ALL || strays[i]->phase != PHASE_FOUNDATION))
            strays[count++] = strays[i];
    if (all == 0)
        return gate_go();
    /* Again, as an annotation or the policy may have changed since the run began. */
    Gate gate = check_pruning(sync);
    if (gate.answer == GATE_GO && count)
        gate = sync_permit(sync, ACT_PRUNE);
    for (size_t first = 0, end = 0; first < count && gate.answer == GATE_GO; first = end) {
        while (end < count && deletion_order(strays[first], strays[end]) == 0)
            end++;
        gate = prune_batch(sync, strays + first, end - first, end < count);
    }
    return gate;
}
