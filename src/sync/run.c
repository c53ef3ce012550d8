/* The steps of a run: hooks, waves, pruning, and what follows a failure. */
#include "sync/hooks.h"

#include "io/loop.h"
#include "sync/delete/remove.h"
#include "sync/run.h"

static const char *failure_reason(const char *reason)
{
    return reason_has(reason, FAILS_RUN) ? reason_find(reason)->name : NULL;
}

Gate failed_run_gate(const Run *run)
{
    return gate_stop(failure_reason(run->reason) ?: REASON_WAVE_FAILED, "%s",
                     str_or(run->message, ""));
}

void sync_fail(Sync *sync, const Gate *why)
{
    if (!sync_is_recorded(sync) || sync_record(sync)->run.state == RUN_FAILED || sync->overtaken)
        return;
    Gate shown = *why;
    redactor_apply(&sync->redactor, shown.message);
    plan_fail(sync_record(sync), why->reason, shown.message, clock_now());
    sync->inventory->dirty = true;
    free(TAKE(sync->failure));
}

/* Only where a rollback would follow: otherwise late health is still good news. */
static Gate health_failure(Sync *sync, Gate gate)
{
    const Run *run = &sync_record(sync)->run;
    bool awaits_health =
        run->state == RUN_APPLIED || str_eq(gate.reason, REASON_WAITING_FOR_WAVE_HEALTH);
    if (sync->policy.rollback < ROLLBACK_ON_RELEASE_FAILURE || !sync->policy.health ||
        sync->policy.one_shot || run->healthy_at || !awaits_health ||
        !plan_fallback(sync_record(sync)))
        return gate;
    SyncHealth health = span_health(sync, sync->all);
    if (health.worst.health <= HEALTH_SUSPENDED)
        return gate;
    if (health.worst.health == HEALTH_DEGRADED && health.worst.final)
        return gate_stop(REASON_UNHEALTHY, "%s", health.worst.message);
    Millis deadline = sync->policy.health_deadline, limit = sync_health_deadline(sync, deadline);
    if (clock_now() >= limit)
        return gate_stop(REASON_UNHEALTHY, "not healthy within %s: %s",
                         duration_text(deadline).text, health.worst.message);
    gate.look_again = MIN(gate.look_again, limit);
    return gate;
}

static Gate time_failure(const Sync *sync, Gate gate)
{
    const Run *run = &sync_record(sync)->run;
    if (!sync->policy.timeout || run->state != RUN_GOING || gate.answer != GATE_WAIT ||
        reason_has(gate.reason, UNTIMED))
        return gate;
    Millis limit = plan_deadline(run, run->tried_at, sync->policy.timeout);
    if (clock_now() >= limit)
        return gate_stop(REASON_SYNC_TIMED_OUT, "the sync did not finish within %s: %s",
                         duration_text(sync->policy.timeout).text, gate.message);
    gate.look_again = MIN(gate.look_again, limit);
    return gate;
}

/* Goes on with next's answer, and keeps the earlier time to look again. */
static Gate then(const Gate *before, Gate next)
{
    next.look_again = MIN(next.look_again, before->look_again);
    return next;
}

static Gate go_forward(Sync *sync)
{
    Record *record = sync_record(sync);
    bool going = record->run.state == RUN_GOING;
    unsigned failures = sync->failures;
    Gate gate =
        going && record->run.waves_started == 0 ? run_hooks(sync, HOOK_PRE_SYNC) : gate_go();
    if (gate.answer == GATE_GO)
        gate = run_waves(sync);
    Err err;
    /* Renders are stored and deleted under the lock; this is for when no object needed that. */
    bool unstored = !record->run.bundle_stored && sync->packed_bundle.len > 0;
    bool unswept = record->garbage_count > 0 && !inventory_is_locked(sync->inventory);
    if (sync->failures == failures && (unstored || unswept) && !sync_lock(sync, &err))
        return sync_failed(sync, REASON_CLUSTER_ERROR, &err);
    if (gate.answer == GATE_GO)
        gate = then(&gate, hooks_orphan_leftovers(sync));
    if (gate.answer == GATE_GO)
        gate = then(&gate, run_prune(sync, PRUNE_ALL));
    if (gate.answer == GATE_GO && going)
        gate = then(&gate, run_hooks(sync, HOOK_POST_SYNC));
    if (gate.answer == GATE_GO && going) {
        plan_applied(record, clock_now());
        sync->inventory->dirty = true;
    }
    return gate;
}

/* A retry that the host holds back is not due, or the host would be asked without a pause. */
static Millis retry_time(Sync *sync)
{
    Millis due = plan_retry_at(&sync_record(sync)->run, &sync->policy.retry);
    if (clock_now() < due)
        return due;
    Gate permit = sync_permit(sync, ACT_RETRY);
    return permit.answer == GATE_GO ? due : permit.look_again;
}

static Gate stay_failed(Sync *sync)
{
    const Run *run = &sync_record(sync)->run;
    Gate hooks = run_hooks(sync, HOOK_SYNC_FAILED);
    sync->failure_settled = hooks.answer != GATE_WAIT;
    if (!sync->failure_settled) {
        message_format(hooks.message, "%s, after: %s", hooks.message, str_or(run->message, ""));
        return hooks;
    }
    Gate gate = failed_run_gate(run);
    if (sync->policy.one_shot || falls_back(sync))
        return gate;
    /* The waves that it completed are still looked after. */
    Millis repairs_due = run_waves(sync).look_again;
    gate.look_again = retry_time(sync);
    gate.look_again = MIN(gate.look_again, repairs_due);
    return gate;
}

static bool retry_is_due(Sync *sync)
{
    return !sync->policy.one_shot && sync->failure_settled && !falls_back(sync) &&
           clock_now() >= plan_retry_at(&sync_record(sync)->run, &sync->policy.retry) &&
           sync_permit(sync, ACT_RETRY).answer == GATE_GO;
}

static Gate follow_run(Sync *sync)
{
    Record *record = sync_record(sync);
    if (record->run.state == RUN_FAILED && retry_is_due(sync)) {
        hooks_prepare_retry(sync);
        plan_retry(record, clock_now());
        sync->inventory->dirty = true;
    }
    if (record->run.state == RUN_FAILED)
        return stay_failed(sync);
    bool was_applied = record->run.state == RUN_APPLIED;
    Gate gate = time_failure(sync, go_forward(sync));
    if (gate.answer != GATE_STOP)
        gate = health_failure(sync, gate);
    /* A repair that is refused does not undo a sync that was complete. */
    bool fails = gate.answer == GATE_STOP && failure_reason(gate.reason) && !task_cancelled() &&
                 sync->inventory->loaded && (!was_applied || str_eq(gate.reason, REASON_UNHEALTHY));
    if (!fails)
        return gate;
    sync_fail(sync, &gate);
    return record->run.state == RUN_FAILED ? stay_failed(sync) : gate;
}

/* The source has come back to what a rollback or a pin deployed. */
static bool is_stored_run_rendered_again(const Sync *sync)
{
    const Run *run = &sync_record(sync)->run;
    return !sync->stored && run->kind != RUN_SYNC && run->state == RUN_APPLIED;
}

static void make_run_ordinary(Sync *sync)
{
    Record *record = sync_record(sync);
    record->run.kind = RUN_SYNC;
    record->rejected = (Digest){""};
    free(TAKE(record->rejection));
    sync->inventory->dirty = true;
}

Gate advance_apply(Sync *sync)
{
    const Run *run = &sync_record(sync)->run;
    if (!sync->policy.health && sync_has_health_gate(sync))
        return gate_stop(
            REASON_INVALID,
            "a wave waits for health, but spec.healthAssessment selects no rule set; "
            "select convoy-defaults with the label convoy.kumodo.io/default: \"true\"");
    if (sync->policy.one_shot && sync->begun && !sync_matches_record(sync))
        return gate_stop(REASON_SUPERSEDED, "another sync of %s has replaced this one",
                         sync->inventory->release);
    sync->inventory->dirty |=
        plan_note_pause(&sync_record(sync)->run, sync->policy.paused, clock_now());
    if (sync->policy.one_shot && sync->restart && nothing_to_begin(sync))
        sync->restart = false;
    Gate gate = sync_is_recorded(sync) ? gate_go() : begin_run(sync);
    if (gate.answer != GATE_GO)
        return gate;
    name_bundle(sync);
    sync->inventory->dirty |= sync_record(sync)->disowned;
    sync_record(sync)->disowned = false;
    if (is_stored_run_rendered_again(sync))
        make_run_ordinary(sync);
    gate = follow_run(sync);
    if (is_stored_run_rendered_again(sync))
        gate.look_again = clock_now();
    if (run->kind != RUN_ROLLBACK || sync->kind == RUN_PIN || !sync->stored)
        return gate;
    if (gate.answer == GATE_GO && !sync->policy.one_shot)
        return then(&gate, rolled_back_gate(sync));
    if (run->state != RUN_APPLIED)
        message_format(gate.message, "rolling back to %s: %s; %s", sync_revision(sync),
                       gate.message, str_or(sync_record(sync)->rejection, ""));
    if (run->state == RUN_GOING && gate.answer == GATE_WAIT && !sync->policy.one_shot)
        gate.reason = REASON_ROLLING_BACK;
    return gate;
}

static Gate run_delete_hooks(Sync *sync, HookPoint point)
{
    Gate gate = run_hooks(sync, point);
    if (str_eq(gate.reason, REASON_HOOK_FAILED))
        message_format(gate.message, "%s; to delete without hooks, %s", gate.message,
                       sync->policy.one_shot ? "give --no-hooks" : "set deletionPolicy.skipHooks");
    return gate;
}

static Gate forget_inventory(Sync *sync)
{
    Err err;
    return inventory_forget(sync->inventory, &err) ? gate_go()
                                                   : sync_failed(sync, REASON_CLUSTER_ERROR, &err);
}

Gate advance_removal(Sync *sync)
{
    if (!inventory_exists(sync->inventory))
        return gate_go();
    Record *record = sync_record(sync);
    bool removing = record->run.state == RUN_REMOVING;
    if (!removing && sync->begun && sync->policy.one_shot)
        return gate_stop(REASON_SUPERSEDED, "a sync of %s has replaced this deletion",
                         sync->inventory->release);
    /* Only inventory_forget leaves a run without a number. It has also forgotten which hooks ran.
     */
    if (removing && record->run.number == 0)
        return forget_inventory(sync);
    sync->inventory->dirty |= plan_note_pause(&record->run, sync->policy.paused, clock_now());
    Err err;
    if (!prepare_delete_hooks(sync, &err))
        return sync_failed(sync, REASON_CLUSTER_ERROR, &err);
    /* Asking again is asking for another try at the hook that failed. */
    if (removing && sync->restart) {
        hooks_prepare_retry(sync);
        plan_retry(record, clock_now());
        record->run.state = RUN_REMOVING;
    }
    sync->restart = false;
    Gate gate = removing ? gate_go() : begin_run(sync);
    if (gate.answer == GATE_GO)
        gate = run_delete_hooks(sync, HOOK_PRE_DELETE);
    if (gate.answer == GATE_GO)
        gate = hooks_orphan_leftovers(sync);
    if (gate.answer == GATE_GO)
        gate = run_prune(sync, PRUNE_CONTENTS);
    if (gate.answer == GATE_GO)
        gate = run_delete_hooks(sync, HOOK_POST_DELETE);
    if (gate.answer == GATE_GO)
        gate = run_prune(sync, PRUNE_ALL);
    return gate.answer == GATE_GO ? forget_inventory(sync) : gate;
}
