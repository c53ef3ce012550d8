/* One step of a sync: observe, advance, record. */
#include "sync/state/engine.h"

#include "io/loop.h"
#include "sync/observe/observe.h"
#include "sync/run.h"
#include "sync/state/chart_watch.h"
#include "sync/write/ignored.h"

/* How long a cancelled step may take to record what it did and give up the lock. */
#define LAST_WRITE_TIMEOUT (3 * SECOND)
enum { MOST_RELOADS = 4 };

static Gate advance(Sync *sync)
{
    Err err;
    if (sync->overtaken)
        sync->inventory->loaded = false;
    if (!observe_all(sync, &err))
        return sync_failed(sync, REASON_CLUSTER_ERROR, &err);
    Millis judge_at = ignored_judge_drift(sync);
    if (!chart_watch_observe(sync, &err))
        return sync_failed(sync, REASON_CLUSTER_ERROR, &err);
    Gate gate = inventory_lock_gate(sync->inventory);
    if (gate.answer != GATE_GO)
        return gate;
    gate = sync->purpose == SYNC_REMOVE ? advance_removal(sync) : advance_apply(sync);
    if (gate.answer != GATE_STOP)
        gate.look_again = MIN(gate.look_again, judge_at);
    return gate;
}

static void note_first_health(Sync *sync)
{
    Run *run = &sync_record(sync)->run;
    if (!sync->policy.health || sync->policy.skip_final_health || !sync_is_recorded(sync) ||
        run->state != RUN_APPLIED || run->healthy_at || (sync->policy.one_shot && !run->assessed) ||
        span_health(sync, sync->all).worst.health > HEALTH_SUSPENDED)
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
    write->ok = inventory_save_unlocked(write->sync->inventory, &write->err);
    signal_notify(&write->done);
}

/* In a task of its own, which outlasts a cancellation by a moment. */
static Gate finish(Sync *sync, Gate gate)
{
    Inventory *inventory = sync->inventory;
    bool others_turn = inventory->other_holder && !inventory->sweep_owed;
    if (!inventory->loaded || others_turn || !(inventory->dirty || inventory_is_locked(inventory)))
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
        if (gate.answer == GATE_GO || str_eq(gate.reason, REASON_ROLLED_BACK))
            note_first_health(sync);
        gate = finish(sync, gate);
        /* Someone else wrote the inventory first: look at what they did. */
    } while (sync->inventory->conflicted && ++reloads < MOST_RELOADS && !task_cancelled());

    const Inventory *inventory = sync->inventory;
    sync->begun |= inventory->loaded && !inventory->dirty &&
                   (sync->purpose == SYNC_REMOVE ? inventory->record.run.state == RUN_REMOVING
                                                 : sync_is_recorded(sync));
    if (sync->failures == failures_before)
        sync->failures = 0;
    redactor_apply(&sync->redactor, gate.message);
    if (is_refused_write(&gate) &&
        (!sync_is_recorded(sync) || sync_record(sync)->run.state != RUN_FAILED)) {
        sync->failure = NEW(Gate);
        *sync->failure = gate;
    }
    if (gate.answer == GATE_WAIT)
        observe_while_waiting(sync);
    return gate;
}
