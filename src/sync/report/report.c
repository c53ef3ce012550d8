/* A Sync's state as JSON, for conditions and for people. */
#include "sync/report/report.h"

#include "sync/run.h"

static void set_time(json_t *object, const char *key, Millis instant)
{
    if (instant)
        json_set_text(object, key, time_text(instant).text);
}

static Span span_of_wave(const Sync *sync, int32_t number)
{
    for (size_t i = 0; i < sync->wave_count; i++)
        if (sync->waves[i].rule.number == number)
            return sync->waves[i].span;
    return (Span){0};
}

static bool shows_health(const Sync *sync)
{
    return sync->policy.health && (!sync->policy.skip_final_health || sync_has_health_gate(sync));
}

static json_t *wave_status(Sync *sync, const WaveRecord *wave)
{
    Span span = span_of_wave(sync, wave->number);
    json_t *status = json_pack("{s:i,s:s,s:b,s:I}", "number", wave->number, "state",
                               wave_state_name(wave->state), "applied", wave->completed_at != 0,
                               "resources", (json_int_t)span.count);
    set_time(status, "startedAt", wave->started_at);
    set_time(status, "completedAt", wave->completed_at);
    json_set_text(status, "message", wave->message);
    if (!shows_health(sync))
        return status;
    SyncHealth health = span_health(sync, span);
    json_object_set_new(status, "healthy", json_boolean(health.healthy == health.total));
    json_object_set_new(status, "readyResources", json_integer((json_int_t)health.healthy));
    if (!wave->message && wave->completed_at)
        json_set_text(status, "message", health.worst.message);
    return status;
}

static void add_run(json_t *status, const Run *run)
{
    if (*run->id.hex)
        json_object_set_new(status, "renderRef", json_stringn(run->id.hex, RENDER_REF_DIGITS));
    if (run->retries)
        json_object_set_new(status, "retries", json_integer(run->retries));
    AUTO_JSON json_t *hooks = json_array();
    for (size_t i = 0; i < run->hook_count; i++) {
        const HookRecord *record = &run->hooks[i];
        json_t *hook =
            json_pack("{s:s,s:s,s:s}", "object", str_or(record->object, ""), "point",
                      hook_point_name(record->point), "state", hook_state_name(record->state));
        set_time(hook, "startedAt", record->started_at);
        json_set_text(hook, "message", record->message);
        json_array_append_new(hooks, hook);
    }
    if (run->hook_count)
        json_object_set(status, "hooks", hooks);
}

json_t *sync_status(Sync *sync)
{
    const Run *run = &sync_record(sync)->run;
    json_t *waves = json_array();
    for (size_t i = 0; sync_is_recorded(sync) && i < run->waves_started; i++)
        json_array_append_new(waves, wave_status(sync, &run->waves[i]));
    size_t wave_count = sync->purpose == SYNC_OBSERVE ? run->wave_count : sync->wave_count;
    size_t resources =
        sync->purpose == SYNC_REMOVE ? sync_record(sync)->entries.count : sync->all.count;
    json_t *status = json_pack("{s:I,s:I,s:o}", "resources", (json_int_t)resources, "waveCount",
                               (json_int_t)wave_count, "waves", waves);
    json_set_text(status, "revision", sync->revision);
    set_time(status, "lastAppliedAt", run->applied_at);
    if (sync_is_recorded(sync) || (sync->purpose == SYNC_REMOVE && run->state == RUN_REMOVING))
        add_run(status, run);
    return status;
}

json_t *report_object(const ObjectId *id, int32_t wave)
{
    return json_pack("{s:s,s:s,s:s,s:s,s:s,s:i}", "object", object_name(id).text, "group",
                     id->group, "kind", id->kind, "namespace", id->namespace, "name", id->name,
                     "wave", wave);
}

json_t *sync_objects(Sync *sync)
{
    static const char *const states[] = {[STATE_SYNCED] = "Synced",
                                         [STATE_PENDING] = "Pending",
                                         [STATE_DRIFTED] = "Drifted",
                                         [STATE_MISSING] = "Missing",
                                         [STATE_TERMINATING] = "Drifted"};
    json_t *objects = json_array();
    for (size_t i = 0; i < sync->all.count; i++) {
        const Item *item = &sync->all.items[i];
        json_t *object = report_object(item->id, item->rule.number);
        json_set_text(object, "state", states[item_state(sync, item)]);
        if (shows_health(sync)) {
            Verdict verdict = item_verdict(sync, item);
            json_set_text(object, "health", health_name(verdict.health));
            json_set_text(object, "message", verdict.message);
        }
        json_array_append_new(objects, object);
    }
    size_t count;
    AUTO_FREE Entry **strays = strays_in_order(sync, &count);
    for (size_t i = 0; i < count; i++) {
        json_t *object = report_object(strays[i]->id, strays[i]->wave);
        const LiveObject *live = entry_live(sync, strays[i]);
        json_set_text(object, "state", live && live->deleting ? "Terminating" : "Orphaned");
        json_array_append_new(objects, object);
    }
    return objects;
}

Gate sync_drift_gate(const Sync *sync)
{
    for (size_t i = 0; i < sync->all.count; i++) {
        const Item *item = &sync->all.items[i];
        if (item_state(sync, item) != STATE_SYNCED)
            return gate_wait(REASON_DRIFTED, NEVER, "%s %s since the last sync",
                             object_name(item->id).text,
                             item_live(item) ? "was changed" : "was deleted");
    }
    return gate_go();
}

Gate sync_recorded_gate(const Sync *sync)
{
    const Run *run = &sync_record(sync)->run;
    const WaveRecord *last = run->waves_started ? &run->waves[run->waves_started - 1] : NULL;
    if (run->state == RUN_APPLIED && run->kind == RUN_ROLLBACK &&
        sync_drift_gate(sync).answer == GATE_GO)
        return rolled_back_gate(sync);
    if (run->state == RUN_APPLIED)
        return sync_drift_gate(sync);
    if (run->state == RUN_REMOVING)
        return gate_wait(REASON_DELETING, NEVER, "it is being deleted");
    if (run->state == RUN_FAILED)
        return failed_run_gate(run);
    const HookRecord *hook = run->hook_count ? &run->hooks[run->hook_count - 1] : NULL;
    if (hook && hook->state < HOOK_SUCCEEDED)
        return gate_wait(REASON_WAITING_FOR_HOOK, NEVER, "the %s hook %s was started",
                         hook_point_name(hook->point), str_or(hook->object, ""));
    if (!last || !last->completed_at || run->waves_started == run->wave_count)
        return gate_wait(REASON_APPLYING, NEVER, "a sync is under way, or was interrupted");
    for (Span span = span_of_wave(sync, last->number); span.count; span.items++, span.count--) {
        Verdict verdict = item_verdict(sync, span.items);
        if (verdict.health != HEALTH_HEALTHY)
            return gate_wait(REASON_WAITING_FOR_WAVE_HEALTH, NEVER,
                             "the next wave waits for wave %d to be healthy: %s is %s: %s",
                             last->number, object_name(span.items->id).text,
                             health_name(verdict.health), verdict.message);
    }
    return gate_wait(REASON_WAITING_FOR_SYNC, NEVER,
                     "the last sync ended after wave %d; apply again to go on", last->number);
}
