/* Strays that are still in use. Their Pods are polled, ever less often: a watch on all Pods would
 * cost every cluster more than these few looks. */
#include "sync/delete/deferred.h"

#include "io/loop.h"
#include "sync/delete/dependents.h"

#define SOONEST ((Millis)200)

typedef struct {
    uint32_t run;
    UseLevel level; /* USE_NONE: it waits for the host */
    Millis since, due, ends_by;
    char note[];
} Deferral;

static Deferral *deferral_of(const Sync *sync, const Entry *entry)
{
    return map_get(&sync->inventory->deferrals, entry->id->key);
}

static Deferral *put_deferral(Sync *sync, const Entry *entry, UseLevel level, const char *note)
{
    const Deferral *before = deferral_of(sync, entry);
    size_t size = strlen(note) + 1;
    Deferral *deferral = xcalloc(1, sizeof *deferral + size);
    deferral->run = sync_record(sync)->run.number;
    deferral->level = level;
    deferral->since = before && before->level == level ? before->since : clock_now();
    memcpy(deferral->note, note, size);
    free(map_put(&sync->inventory->deferrals, entry->id->key, deferral));
    return deferral;
}

static char *describe_use(const Use *use)
{
    return xasprintf("it is deleted once %s %s", use->user.text,
                     use->level == USE_ENDING ? "is gone" : "no longer needs it");
}

static void mark_deferred(Sync *sync, Entry *entry, const char *note)
{
    if (entry->deferred || sync->purpose == SYNC_REMOVE)
        return;
    entry->deferred = sync->inventory->dirty = true;
    if (!sync->policy.one_shot)
        sync_tell(sync, CHANGE_KEPT, entry->id, entry->wave, note);
}

void defer(Sync *sync, Entry *entry, const Use *use)
{
    AUTO_FREE char *note = describe_use(use);
    Deferral *deferral = put_deferral(sync, entry, use->level, note);
    Millis now = clock_now(), pause = (now - deferral->since) / 4;
    bool ending = use->level == USE_ENDING;
    pause = MAX(pause, ending ? SOONEST : SECOND);
    deferral->due = now + MIN(pause, ending ? 5 * SECOND : MINUTE);
    deferral->ends_by = use->ends_by;
    mark_deferred(sync, entry, note);
}

void defer_until_permitted(Sync *sync, const Entry *entry, const Gate *permit)
{
    put_deferral(sync, entry, USE_NONE, permit->message)->due = permit->look_again;
}

void deferral_end(Sync *sync, const Entry *entry)
{
    free(map_remove(&sync->inventory->deferrals, entry->id->key));
}

void deferrals_tidy(Sync *sync)
{
    const Record *record = sync_record(sync);
    Map *deferrals = &sync->inventory->deferrals;
    MAP_EACH (deferrals, slot) {
        const Entry *entry = map_get(&record->entries, slot->key);
        if (!entry || ((const Deferral *)slot->value)->run != record->run.number ||
            plan_stray(&record->run, entry, &sync->policy) != STRAY_DELETE)
            free(map_remove(deferrals, slot->key));
    }
}

bool deferral_rests(const Sync *sync, const Entry *entry)
{
    const Deferral *deferral = deferral_of(sync, entry);
    return deferral && deferral->level != USE_NONE && clock_now() < deferral->due;
}

bool deferral_lasts(const Sync *sync, const Entry *entry)
{
    const Deferral *deferral = deferral_of(sync, entry);
    return deferral && deferral->level != USE_ENDING;
}

bool deferrals_hold(Sync *sync, Entry *entry)
{
    if (!object_id_is_namespace(entry->id) || !sync->policy.prune_namespaces)
        return false;
    MAP_EACH (&sync->inventory->deferrals, slot) {
        const Entry *held = map_get(&sync_record(sync)->entries, slot->key);
        if (held && str_eq(held->id->namespace, entry->id->name)) {
            mark_deferred(sync, entry, "it is deleted once nothing in it is in use");
            return true;
        }
    }
    return false;
}

/* The same one each time, so that a status does not flicker. */
static const Entry *first_deferred(const Sync *sync)
{
    const Entry *first = NULL;
    MAP_EACH (&sync->inventory->deferrals, slot) {
        const Entry *entry = map_get(&sync_record(sync)->entries, slot->key);
        if (entry && (!first || strcmp(entry->id->key, first->id->key) < 0))
            first = entry;
    }
    return first;
}

void deferred_describe(const Sync *sync, char out[MESSAGE_SIZE])
{
    const Entry *first = first_deferred(sync);
    size_t count = sync->inventory->deferrals.count;
    *out = '\0';
    if (first)
        message_format(out, "%s is still there: %s", object_name(first->id).text,
                       deferral_of(sync, first)->note);
    if (first && count > 1)
        message_format(out, "%s (and %zu more)", out, count - 1);
}

Gate deferrals_gate(const Sync *sync)
{
    Gate gate = gate_go();
    MAP_EACH (&sync->inventory->deferrals, slot)
        gate.look_again = MIN(gate.look_again, ((const Deferral *)slot->value)->due);
    if (sync->purpose != SYNC_REMOVE || sync->inventory->deferrals.count == 0)
        return gate;
    gate = gate_wait(REASON_WAITING_FOR_DELETION, gate.look_again, "%s", "");
    deferred_describe(sync, gate.message);
    return gate;
}

bool deferred_end_by(const Sync *sync, Millis limit)
{
    MAP_EACH (&sync->inventory->deferrals, slot) {
        const Deferral *deferral = slot->value;
        if (deferral->level == USE_ENDING && clock_now() < deferral->ends_by &&
            deferral->ends_by <= limit)
            return true;
    }
    return false;
}

bool deferred_look_again(Sync *sync)
{
    MAP_EACH (&sync->inventory->deferrals, slot)
        ((Deferral *)slot->value)->due = 0;
    return sync->inventory->deferrals.count > 0;
}

void deferred_report(const Sync *sync)
{
    size_t count;
    AUTO_FREE Entry **strays = strays_in_order(sync, &count);
    for (size_t i = 0; i < count; i++) {
        const Deferral *deferral = deferral_of(sync, strays[i]);
        AUTO_FREE char *note = deferral ? xasprintf("%s, by a later apply", deferral->note) : NULL;
        if (note)
            sync_tell(sync, CHANGE_KEPT, strays[i]->id, strays[i]->wave,
                      deferral->level == USE_NONE ? deferral->note : note);
    }
}

void removal_keep_if_used(const Sync *sync, Removal *removal, const Use *use)
{
    if (sync->purpose != SYNC_REMOVE || use->level != USE_LASTING)
        return;
    removal->fate = FATE_KEEP;
    removal->note = xasprintf("%s still needs it", use->user.text);
}

bool removal_foresee(Dependents *dependents, Removal *removal, Err *err)
{
    Use use;
    if (!removal_inspect(dependents->sync, removal, err))
        return false;
    if (removal->fate != FATE_DELETE)
        return true;
    if (!find_use(dependents, removal, &use, err))
        return false;
    removal_keep_if_used(dependents->sync, removal, &use);
    if (removal->fate == FATE_DELETE && !protect_dependents(dependents, removal, err))
        return false;
    if (removal->fate == FATE_DELETE && use.level == USE_LASTING)
        removal->note = describe_use(&use);
    return true;
}
