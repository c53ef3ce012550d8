/* One step of a sync: observe, begin, waves, prune, record. */
#include "sync/engine.h"

#include "io/loop.h"
#include "sync/bundle_codec.h"

/* How long a cancelled step may take to record what it did and give up the lock. */
#define LAST_WRITE_TIMEOUT (3 * SECOND)
enum { MOST_RELOADS = 4 };

static void drop_unstored(Sync *sync)
{
    if (sync->unstored)
        bundle_free(sync->unstored);
    free(TAKE(sync->unstored));
    buf_free(&sync->packed_bundle);
}

/* Has the record name our bundle, unless it holds one that gives the same objects. */
static void name_bundle(Sync *sync, bool same_objects)
{
    Record *record = sync_record(sync);
    if (same_objects && record->bundle_stored) {
        drop_unstored(sync);
        return;
    }
    BlobRef ref = {{""}, 0};
    if (sync->unstored) {
        buf_free(&sync->packed_bundle);
        bundle_encode(sync->unstored, &sync->packed_bundle);
        ref = blob_ref(&sync->packed_bundle);
    }
    if (!digest_eq(&ref.digest, &record->bundle.digest))
        sync->superseded = record->bundle;
    record->bundle = ref;
    record->bundle_inputs = sync->unstored ? sync->unstored->render.inputs : (Digest){""};
    record->bundle_stored = !sync->unstored;
    sync->inventory->dirty = true;
}

bool sync_lock(Sync *sync, Err *err)
{
    Record *record = sync_record(sync);
    if (!inventory_save_locked(sync->inventory, err))
        return false;
    sync->begun = true;
    if (sync->packed_bundle.len == 0)
        return true;
    /* Before any object, so that a random password that was applied is never rendered anew. */
    BlobHome home = inventory_home(sync->inventory);
    if (!blob_write(&home, &record->bundle, &sync->packed_bundle, err))
        return err_wrap(err, "cannot store the render");
    record->bundle_stored = true;
    sync->inventory->dirty = true;
    drop_unstored(sync);
    return true;
}

static void start_run(Sync *sync)
{
    Record *record = sync_record(sync);
    if (sync->purpose == SYNC_APPLY)
        name_bundle(sync, sync_matches_record(sync));
    run_clear(&record->run);
    record->run = (Run){.id = sync->id,
                        .state = sync->purpose == SYNC_REMOVE ? RUN_REMOVING : RUN_GOING,
                        .revision = xstrdup(sync->revision),
                        .started_at = clock_now(),
                        .wave_count = sync->wave_count};
    MAP_EACH (&record->entries, slot) {
        Entry *entry = slot->value;
        const Item *item = map_get(&sync->items_by_key, entry->id->key);
        entry->orphaned = !item;
        /* A Job that failed and has vanished gets another try. */
        if (item && entry->failed && !item_live(item))
            entry->hash = (Digest){""};
    }
    sync->inventory->dirty = true;
    sync->restart = false;
}

static bool make_namespace(Sync *sync, const char *name, Err *err)
{
    AUTO_FREE ObjectId *id = object_id_new("", resource_namespaces.kind, "", name);
    Item *rendered = map_get(&sync->items_by_key, id->key);
    /* The one write that comes before its record, which needs this namespace to live in. */
    if (rendered) {
        entry_prepare(sync, rendered);
        return apply_item(sync, rendered, err);
    }
    AUTO_FREE char *path = resource_path(&resource_namespaces, NULL, NULL);
    AUTO_JSON json_t *body = json_pack("{s:{s:s}}", "metadata", "name", name);
    if (kube_do(sync_kube(sync), &(KubeRequest){.method = "POST", .path = path, .body = body}, err))
        sync_tell(sync, CHANGE_CREATED, id, sync->waves[0].rule.number,
                  "it is not part of the Release");
    else if (err->status != HTTP_CONFLICT)
        return err_wrap(err, "cannot create namespace %s", name);
    return true;
}

static Gate begin(Sync *sync)
{
    AUTO_STRLIST StrList missing = {0};
    Gate gate = sync_permit(sync, ACT_BEGIN);
    if (gate.answer == GATE_GO)
        gate = check_before_begin(sync, &missing);
    for (size_t i = 0; i < missing.count && gate.answer == GATE_GO; i++) {
        Err err;
        if (!make_namespace(sync, missing.items[i], &err)) {
            sync->inventory->loaded = false; /* forget the entry that was not stored */
            gate = sync_failed(sync, REASON_APPLY_FAILED, &err);
        }
    }
    if (gate.answer == GATE_GO)
        start_run(sync);
    return gate;
}

/* A command that finds its own render complete and untouched has nothing to begin. */
static bool nothing_to_do(Sync *sync)
{
    if (!sync_matches_record(sync) || sync_record(sync)->run.state != RUN_APPLIED ||
        check_ownership(sync, sync->all).answer != GATE_GO)
        return false;
    for (size_t i = 0; i < sync->all.count; i++) {
        const Item *item = &sync->all.items[i];
        const Entry *entry = record_find(sync_record(sync), item->id);
        if (item_state(sync, item) != STATE_SYNCED || (entry && entry->failed && !item_live(item)))
            return false;
    }
    AUTO_STRLIST StrList missing = {0};
    return sync_record(sync)->entries.count <= sync->all.count ||
           check_before_begin(sync, &missing).answer == GATE_GO;
}

static Gate advance_apply(Sync *sync)
{
    Record *record = sync_record(sync);
    if (!sync->policy.health && sync_has_health_gate(sync))
        return gate_stop(
            REASON_INVALID,
            "a wave waits for health, but spec.healthAssessment selects no rule set; "
            "select convoy-defaults with the label convoy.kumodo.io/default: \"true\"");
    if (sync->policy.one_shot && sync->begun && !sync_matches_record(sync))
        return gate_stop(REASON_SUPERSEDED, "another sync of %s has replaced this one",
                         sync->inventory->release);
    if (sync->policy.one_shot && sync->restart && nothing_to_do(sync))
        sync->restart = false;
    Gate gate = gate_go();
    if (!sync_is_recorded(sync))
        gate = begin(sync);
    else if (sync->unstored)
        name_bundle(sync, true);
    if (gate.answer != GATE_GO)
        return gate;

    unsigned failures = sync->failures;
    gate = run_waves(sync);
    Err err;
    /* The first write stores the render; this is for when no object needed one. */
    if (sync->failures == failures && sync->packed_bundle.len > 0 && !sync_lock(sync, &err))
        return sync_failed(sync, REASON_CLUSTER_ERROR, &err);
    if (gate.answer != GATE_GO)
        return gate;
    Millis look_again = gate.look_again;
    gate = run_prune(sync);
    gate.look_again = MIN(gate.look_again, look_again);
    if (gate.answer == GATE_GO && record->run.state == RUN_GOING) {
        record->run.state = RUN_APPLIED;
        record->run.applied_at = clock_now();
        sync->inventory->dirty = true;
    }
    return gate;
}

static Gate advance_removal(Sync *sync)
{
    if (!inventory_exists(sync->inventory))
        return gate_go();
    bool removing = sync_record(sync)->run.state == RUN_REMOVING;
    if (!removing && sync->begun && sync->policy.one_shot)
        return gate_stop(REASON_SUPERSEDED, "a sync of %s has replaced this deletion",
                         sync->inventory->release);
    Gate gate = removing ? gate_go() : begin(sync);
    if (gate.answer == GATE_GO)
        gate = run_prune(sync);
    Err err;
    if (gate.answer == GATE_GO && !inventory_forget(sync->inventory, &err))
        return sync_failed(sync, REASON_CLUSTER_ERROR, &err);
    return gate;
}

static Gate advance(Sync *sync)
{
    Err err;
    if (sync->overtaken)
        sync->inventory->loaded = false;
    if (!observe_all(sync, &err))
        return sync_failed(sync, REASON_CLUSTER_ERROR, &err);
    Gate gate = inventory_lock_gate(sync->inventory);
    if (gate.answer != GATE_GO)
        return gate;
    return sync->purpose == SYNC_REMOVE ? advance_removal(sync) : advance_apply(sync);
}

static void note_first_health(Sync *sync)
{
    Run *run = &sync_record(sync)->run;
    if (sync->policy.one_shot || !sync->policy.health || !sync_is_recorded(sync) ||
        run->state != RUN_APPLIED || run->healthy_at ||
        span_health(sync, sync->all).worst.health != HEALTH_HEALTHY)
        return;
    run->healthy_at = clock_now();
    sync->inventory->dirty = true;
}

typedef struct {
    Sync *sync;
    Err err;
    bool ok;
    Signal done;
} LastWrite;

static void record_result(void *context)
{
    LastWrite *write = context;
    Sync *sync = write->sync;
    if (sync->superseded.parts && inventory_may_write(sync->inventory, &write->err)) {
        inventory_discard(sync->inventory, &sync->superseded);
        sync->superseded = (BlobRef){{""}, 0};
    }
    write->ok = inventory_save_unlocked(sync->inventory, &write->err);
    signal_notify(&write->done);
}

/* In a task of its own, which outlasts a cancellation by a moment. */
static Gate finish(Sync *sync, Gate gate)
{
    Inventory *inventory = sync->inventory;
    if (!inventory->loaded || !(inventory->dirty || inventory_is_locked(inventory)))
        return gate;
    /* What never reached the cluster has nothing to record. */
    if (!inventory_exists(inventory)) {
        inventory->loaded = !inventory->dirty;
        return gate;
    }
    LastWrite write = {.sync = sync};
    Task *task = task_start(record_result, &write);
    if (!signal_wait(&write.done, NEVER)) {
        bool was_shielded = task_shield();
        if (!task_done(task))
            signal_wait(&write.done, LAST_WRITE_TIMEOUT);
        task_unshield(was_shielded);
    }
    task_stop(&task);
    bool failed_already = gate.answer == GATE_STOP;
    return write.ok || failed_already ? gate : sync_failed(sync, REASON_CLUSTER_ERROR, &write.err);
}

static bool is_refused_write(const Gate *gate)
{
    return str_eq(gate->reason, REASON_APPLY_FAILED) || str_eq(gate->reason, REASON_PRUNE_FAILED);
}

Gate sync_step(Sync *sync)
{
    /* Without this, each event of a healthy neighbour would send the refused write again. */
    if (sync->failure && clock_now() < sync->failure->look_again && !sync->overtaken)
        return *sync->failure;
    free(TAKE(sync->failure));
    unsigned failures_before = sync->failures;
    Gate gate;
    int reloads = 0;
    do {
        sync->failures = failures_before;
        gate = advance(sync);
        if (gate.answer == GATE_GO)
            note_first_health(sync);
        gate = finish(sync, gate);
        /* Someone else wrote the inventory first: look at what they did. */
    } while (sync->inventory->conflicted && ++reloads < MOST_RELOADS && !task_cancelled());

    if (sync->failures == failures_before)
        sync->failures = 0;
    redactor_apply(&sync->redactor, gate.message);
    if (is_refused_write(&gate)) {
        sync->failure = NEW(Gate);
        *sync->failure = gate;
    }
    if (gate.answer == GATE_WAIT)
        observe_inventory(sync);
    return gate;
}
