/* Takes a render through its waves. The same walk corrects drift: it writes what is out of sync in
 * each wave that has started, and asks the gate of the first that has not. */
#include "sync/hooks.h"

#include "gate/order.h"
#include "io/loop.h"
#include "sync/observe/kinds.h"
#include "sync/observe/observe.h"
#include "sync/run.h"
#include "sync/state/chart_watch.h"
#include "sync/state/hands_off.h"
#include "sync/write/apply.h"

typedef struct {
    Sync *sync;
    Item **items;
    size_t count, failed;
} Writes;

static bool needs_write(const Sync *sync, const Item *item, bool repair)
{
    ObjectState state = item_state(sync, item);
    if (repair && sync->policy.reports_drift && state != STATE_PENDING)
        return false;
    return !item->awaits_kind && state != STATE_SYNCED && state != STATE_TERMINATING &&
           !repair_held_until(item, state) && !chart_watch_holds_repair(sync, item);
}

/* Records every write that is left in the wave, so that its later phases need no save. */
static bool record_intent(Sync *sync, Span rest, bool repair, Err *err)
{
    bool news = !inventory_is_locked(sync->inventory);
    for (size_t i = 0; i < rest.count; i++) {
        Item *item = &rest.items[i];
        if (!needs_write(sync, item, repair))
            continue;
        const Entry *known = record_find(sync_record(sync), item->id);
        news |= !known || *known->hash.hex;
        entry_prepare(sync, item);
    }
    return !news || sync_lock(sync, err);
}

static bool write_one(void *context, size_t index, Err *err)
{
    Writes *writes = context;
    Item *item = writes->items[index];
    if (item->repairing)
        repair_count(item);
    explanation_free(TAKE(item->explanation));
    /* After a few failures the rest would most likely only wait for the same outage. */
    if (writes->failed >= KUBE_WINDOW)
        return true;
    bool ok = inventory_may_write(writes->sync->inventory, err) &&
              apply_unless_left_alone(writes->sync, item, err);
    writes->failed += !ok;
    return ok;
}

static Gate permit_writes(Sync *sync, const Writes *writes, bool repair)
{
    if (!repair)
        return sync_permit(sync, ACT_CONTINUE);
    Gate gate = sync_permit(sync, ACT_REPAIR);
    if (gate.answer != GATE_GO)
        message_format(gate.message, "%s %s; %s", object_name(writes->items[0]->id).text,
                       item_live(writes->items[0]) ? "was changed" : "is missing", gate.message);
    return gate;
}

static Gate write_step(Sync *sync, Span phase, PredeployStep step, Span rest, bool repair)
{
    AUTO_FREE Item **items = xcalloc(phase.count, sizeof *items);
    Writes writes = {.sync = sync, .items = items};
    for (size_t i = 0; i < phase.count; i++)
        if (item_step(sync, &phase.items[i]) == step && needs_write(sync, &phase.items[i], repair))
            items[writes.count++] = &phase.items[i];
    if (writes.count == 0)
        return gate_go();
    Gate gate = permit_writes(sync, &writes, repair);
    /* Drift that has to wait does not hold up the waves that are still to come. */
    if (gate.answer != GATE_GO && repair && sync_record(sync)->run.state == RUN_GOING) {
        sync->repair_due = MIN(sync->repair_due, gate.look_again);
        return gate_go();
    }
    if (gate.answer != GATE_GO)
        return gate;
    Err err;
    if (!record_intent(sync, rest, repair, &err))
        return sync_failed(sync, REASON_CLUSTER_ERROR, &err);
    if (task_each(writes.count, KUBE_WINDOW, write_one, &writes, &err))
        return gate;
    if (writes.failed > 1)
        err_wrap(&err, "%zu objects failed; the first", writes.failed);
    return sync_failed(sync, REASON_APPLY_FAILED, &err);
}

/* Waits for span's health, in a way that a rollback policy knows. */
static Gate health_gate(Sync *sync, Span span, const char *waiter)
{
    SyncHealth health = span_health(sync, span);
    if (health.worst.health == HEALTH_HEALTHY)
        return gate_go();
    if (sync->policy.one_shot && health.worst.final && health.worst.health == HEALTH_DEGRADED)
        return gate_stop(REASON_WAVE_FAILED, "%s cannot go on: %s", waiter, health.worst.message);
    return gate_wait(REASON_WAITING_FOR_WAVE_HEALTH, health.look_again, "%s waits: %s", waiter,
                     health.worst.message);
}

/* A failure counts before a wait. */
static Gate predeployed_gate(Sync *sync, Span phase, PredeployStep step)
{
    Gate gate = gate_go();
    for (size_t i = 0; i < phase.count && gate.answer != GATE_STOP; i++) {
        Item *item = &phase.items[i];
        if (item_step(sync, item) != step || !item_is_awaited(sync, item))
            continue;
        Gate next = health_gate(sync, (Span){item, 1}, "what follows the predeployed objects");
        Millis look_again = MIN(gate.look_again, next.look_again);
        if (next.answer > gate.answer)
            gate = next;
        if (gate.answer == GATE_WAIT)
            gate.look_again = look_again;
    }
    return gate;
}

static Gate write_phase(Sync *sync, Span phase, Span rest, bool repair)
{
    hands_off_note(sync, phase);
    Gate gate = gate_go();
    for (PredeployStep step = sync->predeploys ? STEP_RESOURCES : STEP_REST;
         step <= STEP_REST && gate.answer == GATE_GO; step++) {
        gate = write_step(sync, phase, step, rest, repair);
        if (gate.answer == GATE_GO && step != STEP_REST && !repair)
            gate = predeployed_gate(sync, phase, step);
    }
    return gate;
}

/* What the next phase has to wait for. */
static Gate phase_gate(const Sync *sync, Span phase)
{
    for (size_t i = 0; i < phase.count; i++) {
        const Item *item = &phase.items[i];
        if (item_state(sync, item) == STATE_TERMINATING)
            return gate_wait(REASON_WAITING_FOR_DELETION, NEVER,
                             "%s is being deleted, and is made again when it is gone",
                             object_name(item->id).text);
        const LiveObject *crd =
            object_id_is_crd(item->id) && !item->ignored ? item_live(item) : NULL;
        if (!crd || crd->health == HEALTH_HEALTHY)
            continue;
        Gate gate = gate_wait(REASON_WAITING_FOR_CRD, item->borrowed ? clock_now() + SECOND : NEVER,
                              "waits for %s to be established: %s", object_name(item->id).text,
                              str_or(crd->message, health_name(crd->health)));
        if (sync->policy.one_shot && crd->health == HEALTH_DEGRADED)
            gate.answer = GATE_STOP;
        return gate;
    }
    return kinds_gate(sync, phase);
}

Gate run_phases(Sync *sync, Span rest, bool repair)
{
    Gate gate = gate_go();
    while (rest.count > 0 && gate.answer == GATE_GO) {
        Span phase = {rest.items, 0};
        while (phase.count < rest.count && rest.items[phase.count].phase == rest.items->phase)
            phase.count++;
        Err err;
        if (!kinds_look(sync, phase, &err) || !observe_span(sync, phase, &err))
            return sync_failed(sync, REASON_CLUSTER_ERROR, &err);
        gate = check_ownership(sync, phase);
        if (gate.answer == GATE_GO)
            gate = write_phase(sync, phase, rest, repair);
        if (gate.answer == GATE_GO)
            gate = phase_gate(sync, phase);
        rest = (Span){rest.items + phase.count, rest.count - phase.count};
    }
    return gate;
}

static void set_wave_state(Sync *sync, WaveRecord *wave, WaveState state, const Gate *gate)
{
    char message[MESSAGE_SIZE];
    message_format(message, "%s",
                   state == WAVE_FAILED || state == WAVE_TIMED_OUT ? gate->message : "");
    redactor_apply(&sync->redactor, message);
    if (wave->state == state && str_eq(wave->message, message))
        return;
    wave->state = state;
    str_assign(&wave->message, *message ? message : NULL);
    if (state == WAVE_COMPLETED)
        wave->completed_at = clock_now();
    sync->inventory->dirty = true;
}

static Gate ask_wave_gate(Sync *sync, size_t index)
{
    const Wave *wave = &sync->waves[index];
    if (index == 0 || wave->rule.strategy == WAIT_FOR_APPLIED)
        return gate_go();
    Run *run = &sync_record(sync)->run;
    WaveRecord *before = &run->waves[index - 1];
    SyncHealth health = span_health(sync, wave[-1].span);
    PreviousWave previous = {
        .number = before->number,
        .trouble = health.worst.health == HEALTH_HEALTHY ? NULL : health.worst.message,
        .hopeless =
            sync->policy.one_shot && health.worst.final && health.worst.health == HEALTH_DEGRADED,
    };
    WaveRule rule = wave->rule;
    /* The limit starts a moment before the time for a first status, and must not cut that short. */
    if (rule.timeout >= FIRST_STATUS_WITHIN && span_only_lacks_status(sync, wave[-1].span))
        rule.timeout = NEVER;
    Millis limit = plan_deadline(run, before->started_at, rule.timeout);
    if (limit == NEVER)
        rule.timeout = NEVER;
    else
        previous.started_at = limit - rule.timeout; /* later by any paused time */
    Gate gate = wave_gate(&rule, &previous, clock_now());
    if (gate.answer == GATE_WAIT)
        gate.look_again = MIN(gate.look_again, health.look_again);
    if (gate.answer == GATE_STOP)
        set_wave_state(sync, before, previous.hopeless ? WAVE_FAILED : WAVE_TIMED_OUT, &gate);
    return gate;
}

static Gate start_wave(Sync *sync, size_t index)
{
    Run *run = &sync_record(sync)->run;
    Gate gate = ask_wave_gate(sync, index);
    if (gate.answer == GATE_GO)
        gate = sync_permit(sync, ACT_WAVE);
    if (gate.answer != GATE_GO)
        return gate;
    int32_t number = sync->waves[index].rule.number;
    *ARRAY_PUSH(run->waves, run->waves_started) =
        (WaveRecord){.number = number, .started_at = clock_now()};
    sync->inventory->dirty = true;
    sync_tell(sync, CHANGE_WAVE_STARTED, NULL, number, NULL);
    return gate;
}

static Gate prune_last_gate(Sync *sync)
{
    const Run *run = &sync_record(sync)->run;
    if (!sync->policy.health || sync->policy.skip_final_health || run->kind == RUN_ROLLBACK ||
        !sync->policy.prune)
        return gate_go();
    bool any = false;
    MAP_EACH (&sync_record(sync)->entries, slot) {
        const Entry *entry = slot->value;
        const LiveObject *live = entry->orphaned ? entry_live(sync, entry) : NULL;
        any |= live && live->prunes_last && live->keep < KEEP_QUIETLY && !live->deleting;
    }
    return any ? health_gate(sync, sync->all, "pruning with PruneLast=true") : gate_go();
}

Gate run_waves(Sync *sync)
{
    Run *run = &sync_record(sync)->run;
    Gate gate = gate_go();
    sync->repair_due = NEVER;
    for (size_t i = 0; i < sync->wave_count && gate.answer == GATE_GO; i++) {
        if (run->state == RUN_FAILED && (i == run->waves_started || !run->waves[i].completed_at))
            break;
        if (i == run->waves_started && (gate = start_wave(sync, i)).answer != GATE_GO)
            break;
        gate = run_phases(sync, sync->waves[i].span, run->waves[i].completed_at != 0);
        if (run->waves[i].completed_at == 0)
            set_wave_state(sync, &run->waves[i],
                           gate.answer == GATE_GO     ? WAVE_COMPLETED
                           : gate.answer == GATE_STOP ? WAVE_FAILED
                                                      : WAVE_IN_PROGRESS,
                           &gate);
        if (gate.answer == GATE_GO && run->state == RUN_GOING && i + 1 == run->waves_started)
            gate = run_hooks_after_wave(sync, i);
    }
    if (gate.answer == GATE_GO && run->state == RUN_GOING)
        gate = prune_last_gate(sync);
    Gate held = chart_watch_gate(sync, true);
    if (held.answer == GATE_GO)
        held = held_repair_gate(sync);
    held.look_again = MIN(held.look_again, hands_off_look_again(sync));
    if (gate.answer == GATE_GO && run->state == RUN_APPLIED)
        return held;
    gate.look_again = MIN(gate.look_again, MIN(held.look_again, sync->repair_due));
    return gate;
}
