/* Deletes what is no longer rendered, a batch at a time in reverse order. */
#include "sync/delete/remove.h"

#include "io/loop.h"
#include "sync/delete/dependents.h"

/* A watch tells when an object is gone, unless it has lost our label or its API is down. */
#define LOOK_AGAIN (15 * SECOND)

typedef struct {
    Sync *sync;
    Dependents *dependents;
    Removal *removals;
    Use *uses; /* one for each removal */
    size_t count;
} Batch;

Gate check_pruning(const Sync *sync)
{
    /* These two keep what is protected, and go on. */
    bool recorded = sync_matches_record(sync);
    const Run *run = &sync_record(sync)->run;
    if (sync->purpose == SYNC_REMOVE ||
        (sync_is_recorded(sync) ? run->kind : sync->kind) == RUN_ROLLBACK)
        return gate_go();
    SyncPolicy policy = sync->policy;
    policy.allow_mass_prune |= recorded && run->mass_prune_allowed;
    World world = sync_world(sync);
    return plan_prune_guard(sync_record(sync), &world, &policy);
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
            entry_forget(sync, entry);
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
            entry_forget(sync, entry);
    }
}

bool goes_with_namespace(const Sync *sync, const Entry *entry, const Err *refusal)
{
    Inventory *inventory = sync->inventory;
    return refusal->status == HTTP_FORBIDDEN && sync->purpose == SYNC_REMOVE &&
           !inventory->target->remote && str_eq(entry->id->namespace, inventory->namespace) &&
           inventory_namespace_is_ending(inventory);
}

static bool inspect_one(void *context, size_t index, Err *err)
{
    const Batch *batch = context;
    Removal *removal = &batch->removals[index];
    const LiveObject *live = entry_live(batch->sync, removal->entry);
    /* While many wait for finalizers, each wake would read them all; only the first is named.
     * One of convoy's own kinds may be this very Release, which must not be waited for. */
    if (index > 0 && live && live->deleting && str_eq(live->uid, removal->entry->uid) &&
        !str_eq(removal->entry->id->group, "core.convoy.kumodo.io")) {
        removal->fate = FATE_TERMINATING;
        return true;
    }
    if (removal_inspect(batch->sync, removal, err))
        return true;
    if (!goes_with_namespace(batch->sync, removal->entry, err))
        return false;
    removal->fate = FATE_GONE;
    return true;
}

static bool look_at_dependents(void *context, size_t index, Err *err)
{
    const Batch *batch = context;
    Removal *removal = &batch->removals[index];
    Use *use = &batch->uses[index];
    if (removal->fate != FATE_DELETE)
        return true;
    if (!find_use(batch->dependents, removal, use, err))
        return false;
    removal_keep_if_used(batch->sync, removal, use);
    return use->level != USE_NONE || protect_dependents(batch->dependents, removal, err);
}

static bool waits_for_users(const Batch *batch, size_t index)
{
    return batch->removals[index].fate == FATE_DELETE && batch->uses[index].level != USE_NONE;
}

static bool delete_one(void *context, size_t index, Err *err)
{
    const Batch *batch = context;
    Removal *removal = &batch->removals[index];
    if (!may_have_left_pods(removal))
        return waits_for_users(batch, index) || removal_delete(batch->sync, removal, err);
    return delete_left_pods(batch->sync, removal->entry, err);
}

/* Leaves what another Release is about to take. */
static void hand_over(const Batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        Removal *removal = &batch->removals[i];
        const char *heir =
            removal->fate == FATE_DELETE ? entry_wanted_by(batch->sync, removal->entry) : NULL;
        if (heir) {
            removal->fate = FATE_KEEP;
            removal->note = xasprintf("Release %s renders it now", heir);
        }
    }
}

/* Whether it is what a complete sync had to leave for later. */
static bool is_left_over(const Sync *sync, const Entry *entry)
{
    return entry->deferred && sync_record(sync)->run.state == RUN_APPLIED;
}

/* What is left over was asked for with its sync, and its wait does not undo that sync. */
static Gate permit_batch(const Batch *batch, bool left_over, bool *may_delete)
{
    Sync *sync = batch->sync;
    Gate gate = sync_permit(sync, ACT_PRUNE);
    if (gate.answer == GATE_GO && sync_record(sync)->run.state == RUN_APPLIED)
        gate = sync_permit(sync, left_over ? ACT_PRUNE_LATE : ACT_REPAIR);
    *may_delete = gate.answer == GATE_GO;
    for (size_t i = 0; i < batch->count && left_over && !*may_delete; i++)
        if (batch->removals[i].fate == FATE_DELETE && !waits_for_users(batch, i))
            defer_until_permitted(sync, batch->removals[i].entry, &gate);
    return left_over ? gate_go() : gate;
}

static Gate delete_batch(Batch *batch)
{
    Sync *sync = batch->sync;
    Err err;
    if (!task_each(batch->count, KUBE_WINDOW, inspect_one, batch, &err))
        return sync_failed(sync, REASON_PRUNE_FAILED, &err);
    hand_over(batch);
    if (!task_each(batch->count, KUBE_WINDOW, look_at_dependents, batch, &err))
        return sync_failed(sync, REASON_PRUNE_FAILED, &err);
    /* Again, as another Release may have rendered meanwhile. */
    hand_over(batch);
    bool deletes = false, left_over = true;
    for (size_t i = 0; i < batch->count; i++) {
        const Removal *removal = &batch->removals[i];
        bool goes = removal->fate == FATE_DELETE || may_have_left_pods(removal);
        deletes |= goes && !waits_for_users(batch, i);
        left_over &= !goes || is_left_over(sync, removal->entry);
    }
    bool may_delete = false;
    Gate gate = deletes || !left_over ? permit_batch(batch, left_over, &may_delete) : gate_go();
    if (deletes && may_delete &&
        ((!inventory_is_locked(sync->inventory) && !sync_lock(sync, &err)) ||
         !task_each(batch->count, KUBE_WINDOW, delete_one, batch, &err)))
        return sync_failed(sync, REASON_PRUNE_FAILED, &err);
    return gate;
}

/* Notes one result in the record, and gives what there is to wait for. */
static Gate settle(Sync *sync, const Removal *removal, bool more_follow)
{
    Entry *entry = removal->entry;
    bool removing = sync->purpose == SYNC_REMOVE;
    deferral_end(sync, entry);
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
    if (removal->fate == FATE_KEEP || removal->fate == FATE_UNKNOWN)
        map_put(&sync->spared, entry->id->key, sync);
    else
        entry_forget(sync, entry);
    return gate_go();
}

static Gate prune_batch(Dependents *dependents, Entry **strays, size_t count, bool more_follow)
{
    Sync *sync = dependents->sync;
    AUTO_FREE Removal *removals = xcalloc(count, sizeof *removals);
    AUTO_FREE Use *uses = xcalloc(count, sizeof *uses);
    Batch batch = {sync, dependents, removals, uses, 0};
    for (size_t i = 0; i < count; i++)
        if (!deferral_rests(sync, strays[i]) && !deferrals_hold(sync, strays[i]))
            removals[batch.count++] = (Removal){.entry = strays[i], .fate = FATE_UNKNOWN};
    Gate gate = delete_batch(&batch);
    bool whole = gate.answer == GATE_GO;
    for (size_t i = 0; i < batch.count; i++) {
        Removal *removal = &removals[i];
        bool gone = removal->fate == FATE_GONE && !may_have_left_pods(removal);
        if (removal->fate == FATE_GONE || removal->fate == FATE_TERMINATING)
            map_put(&dependents->deleted, removal->entry->id->key, sync);
        if (whole && waits_for_users(&batch, i)) {
            defer(sync, removal->entry, &uses[i]);
        } else if (gone || (whole && removal->fate != FATE_DELETE)) {
            Gate next = settle(sync, removal, more_follow);
            gate = gate.answer == GATE_GO ? next : gate;
        }
        removal_clear(removal);
    }
    return gate;
}

Gate run_prune(Sync *sync, PruneScope scope)
{
    forget_lost_orphans(sync);
    deferrals_tidy(sync);
    size_t all, count = 0;
    AUTO_FREE Entry **strays = strays_in_order(sync, &all);
    bool left_over = true;
    for (size_t i = 0; i < all; i++) {
        Entry *entry = strays[i];
        if (plan_for(sync, entry) == STRAY_DELETE && !map_get(&sync->spared, entry->id->key) &&
            (scope == PRUNE_ALL || entry->phase != PHASE_FOUNDATION)) {
            strays[count++] = entry;
            left_over &= is_left_over(sync, entry);
        }
    }
    if (all == 0)
        return gate_go();
    /* Again, as an annotation or the policy may have changed since the run began. */
    Gate gate = check_pruning(sync);
    if (gate.answer == GATE_GO && !left_over)
        gate = sync_permit(sync, ACT_PRUNE);
    size_t early = 0;
    Err err;
    if (gate.answer == GATE_GO && !put_clients_first(sync, strays, count, &early, &err))
        return sync_failed(sync, REASON_PRUNE_FAILED, &err);
    AUTO_DEPENDENTS Dependents dependents = {.sync = sync};
    for (size_t first = 0, end = early; first < count && gate.answer == GATE_GO; first = end) {
        while (first >= early && end < count && deletion_order(strays[first], strays[end]) == 0)
            end++;
        gate = prune_batch(&dependents, strays + first, end - first, end < count);
    }
    return gate.answer == GATE_GO ? deferrals_gate(sync) : gate;
}
