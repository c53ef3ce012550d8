/* A Sync's way of speaking to its host, and of storing its record. */
#include "sync/state/engine.h"

#include "io/loop.h"
#include "sync/object/refusal.h"
#include "sync/state/chart_watch.h"

const char *change_name(ChangeType type)
{
    static const char *const names[] = {"created", "updated", "adopted", "repaired", "deleted",
                                        "kept",    "started", "warning", "ran",      "overrode"};
    return names[type];
}

Record *sync_record(const Sync *sync)
{
    return &sync->inventory->record;
}

Kube *sync_kube(const Sync *sync)
{
    return sync->inventory->target->kube;
}

Discovery *sync_discovery(const Sync *sync)
{
    return sync->inventory->target->discovery;
}

const Resource *sync_resource(const Sync *sync, const ObjectId *id)
{
    return discovery_find(sync_discovery(sync), id->group, NULL, id->kind);
}

bool sync_read(const Sync *sync, const Resource *resource, const ObjectId *id, const char *accept,
               json_t **out, Err *err)
{
    return kube_read(sync_kube(sync), resource, id->namespace, id->name, accept, out, err);
}

bool sync_matches_record(const Sync *sync)
{
    return *sync->id.hex && digest_eq(&sync_record(sync)->run.id, &sync->id);
}

bool sync_is_recorded(const Sync *sync)
{
    return sync_matches_record(sync) && !sync->restart;
}

bool sync_has_health_gate(const Sync *sync)
{
    for (size_t i = 1; i < sync->wave_count; i++)
        if (sync->waves[i].rule.strategy != WAIT_FOR_APPLIED)
            return true;
    return false;
}

void sync_wake(const Sync *sync)
{
    if (sync->host.wake)
        sync->host.wake(sync->host.context);
}

void sync_tell(const Sync *sync, ChangeType type, const ObjectId *id, int32_t wave,
               const char *note)
{
    if (!sync->host.changed)
        return;
    ObjectName name = id ? object_name(id) : (ObjectName){""};
    char shown[MESSAGE_SIZE];
    message_format(shown, "%s", str_or(note, ""));
    if (*shown)
        redactor_apply(&sync->redactor, shown);
    const Entry *entry = id ? record_find(sync_record(sync), id) : NULL;
    sync->host.changed(sync->host.context, &(Change){type, id ? name.text : NULL, wave, shown,
                                                     entry && entry->hook, id});
}

Gate sync_permit(const Sync *sync, SyncAct act)
{
    bool writes = act == ACT_BEGIN || act == ACT_CONTINUE || act == ACT_REPAIR;
    Gate gate = writes ? chart_watch_gate(sync, act == ACT_BEGIN) : gate_go();
    return gate.answer == GATE_GO && sync->host.permit ? sync->host.permit(sync->host.context, act)
                                                       : gate;
}

/* A cluster that is not there just now, or a webhook or a new CRD's API that is not there yet. */
static bool may_pass(const Err *err)
{
    return err->kind == ERR_FAILED &&
           (err->status == 0 || err->status == HTTP_NOT_FOUND || err->status == HTTP_CONFLICT ||
            err->status == HTTP_TOO_MANY_REQUESTS || err->status >= 500 ||
            refusal_is_too_early(err));
}

Gate sync_failed(Sync *sync, const char *reason, const Err *err)
{
    Gate gate = gate_stop(reason, "%s", err->text);
    Millis longest = sync->policy.one_shot ? 5 * SECOND : 2 * MINUTE;
    gate.look_again = clock_now() + backoff_delay(++sync->failures, 500, longest);
    /* A passing fault fails no run; only a command that has not begun gives up on it. */
    if ((sync->begun || !sync->policy.one_shot) && may_pass(err))
        gate.answer = GATE_WAIT;
    return gate;
}

void drop_unstored(Sync *sync)
{
    if (sync->unstored)
        bundle_free(sync->unstored);
    free(TAKE(sync->unstored));
    buf_free(&sync->packed_bundle);
}

void name_bundle(Sync *sync)
{
    Record *record = sync_record(sync);
    if (sync->unstored && !record->run.bundle_stored) {
        if (sync->packed_bundle.len == 0)
            bundle_encode(sync->unstored, &sync->packed_bundle);
        BlobRef ref = inventory_render_ref(&sync->packed_bundle);
        sync->inventory->dirty |= !blob_ref_eq(&ref, &record->run.bundle);
        plan_set_bundle(record, &ref, &sync->unstored->render.inputs);
        record->run.masks_values = sync->unstored->secrets.values.count > 0;
        record->run.masks_nothing = *record->run.inputs.hex && !record->run.masks_values;
    }
    if (record->run.bundle_stored && !sync->inventory->dirty)
        drop_unstored(sync);
}

bool sync_lock(Sync *sync, Err *err)
{
    Run *run = &sync_record(sync)->run;
    bool goes_along = !run->bundle_stored && sync->packed_bundle.len > 0 && !run->bundle.parts;
    if (goes_along &&
        !inventory_add_render(sync->inventory, &run->bundle, &sync->packed_bundle, err))
        return false;
    run->bundle_stored |= goes_along;
    if (!inventory_save_locked(sync->inventory, err)) {
        run->bundle_stored &= !goes_along;
        return false;
    }
    sync->begun = true;
    /* Before any object, so that a random password that was applied is never rendered anew. */
    if (!run->bundle_stored && sync->packed_bundle.len > 0) {
        BlobHome home = inventory_home(sync->inventory);
        if (!blob_write(&home, &run->bundle, &sync->packed_bundle, err))
            return err_wrap(err, "cannot store the render");
        run->bundle_stored = sync->inventory->dirty = true;
    }
    if (run->bundle_stored)
        drop_unstored(sync);
    return true;
}
