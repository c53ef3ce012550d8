/* Stands in for the engine's steps (src/sync), over the real planner. A render is one workload,
 * and perhaps a second wave that waits for its health. */
#pragma once

#include "gate/release/state.h"
#include "sync/plan/plan.h"
#include "sync/simulation/oracle.h"

typedef struct {
    int files; /* 0 if there is no such sync */
    RunKind kind;
    bool stored, restart, rerendered;
} Sync;

typedef struct {
    App *app;
    Sync *sync;
    Move beginning;
    const Gate *newest;
    SyncPolicy policy;
} Step;

static Gate permit(const Step *step, Move move);
/* The controller may stop here. */
static void inventory_saved(void);
static void note_beginning(const Step *step, Beginning what);

static bool is_recorded(const App *app, const Sync *sync)
{
    return sync->files && sync->files == files_in(&app->record.run.id) && !sync->restart;
}

static Gate rolled_back_gate(void)
{
    return gate_stop(REASON_ROLLED_BACK, "it was rolled back");
}

static void start_run(const Step *step, RunState state)
{
    Sync *sync = step->sync;
    Beginning what = step->beginning == MOVE_SYNC        ? BEGIN_SYNC
                     : step->beginning == MOVE_DELETE    ? BEGIN_DELETION
                     : step->beginning == MOVE_FALL_BACK ? BEGIN_FALL_BACK
                     : sync->kind == RUN_PIN             ? BEGIN_PIN
                                                         : BEGIN_ROLLBACK;
    note_beginning(step, what);
    oracle_begins(step->app, what, sync->files, sync->rerendered);
    Digest id = sync->files ? digest_for(sync->files, 0) : (Digest){""};
    plan_begin(&step->app->record,
               (Run){.id = id,
                     .kind = sync->kind,
                     .state = state,
                     .bundle = {id, sync->files ? 1 : 0},
                     .bundle_stored = sync->files,
                     .assessed = true,
                     .request = xstrdup(step->policy.request),
                     .override = xstrdup(step->policy.override),
                     .started_at = scene.now,
                     .tried_at = scene.now,
                     .wave_count = 2},
               &(World){0}, &step->policy);
    sync->restart = false;
    inventory_saved();
}

static Gate begin_run(const Step *step)
{
    const App *app = step->app;
    const Sync *sync = step->sync;
    if (sync->kind == RUN_SYNC && !sync->restart && sync->files == files_in(&app->record.rejected))
        return rolled_back_gate();
    Gate gate = permit(step, step->beginning);
    int last = files_in(&app->record.run.id);
    if (gate.answer == GATE_GO && step->beginning == MOVE_SYNC && last &&
        files_of(app, sync->files)->shrunk && !files_of(app, last)->shrunk &&
        !step->policy.allow_mass_prune)
        return gate_stop(REASON_MASS_PRUNE, "this sync would prune most objects");
    if (gate.answer == GATE_GO && step->beginning == MOVE_SYNC && app->denied) {
        oracle_is_refused(app, sync->files);
        return gate_stop(REASON_APPLY_FAILED, "the dry run was refused");
    }
    if (gate.answer == GATE_GO)
        start_run(step, RUN_GOING);
    return gate;
}

static Pods pods_of_sync(const App *app, const Sync *sync)
{
    return app->live == sync->files ? pods_of(app) : PODS_STARTING;
}

static Gate start_wave(const Step *step)
{
    Run *run = &step->app->record.run;
    Gate gate = permit(step, MOVE_WAVE);
    if (gate.answer != GATE_GO)
        return gate;
    oracle_starts_wave(step->app);
    *ARRAY_PUSH(run->waves, run->waves_started) = (WaveRecord){.started_at = scene.now};
    inventory_saved();
    return gate;
}

static Gate write_workload(const Step *step)
{
    App *app = step->app;
    WaveRecord *wave = &app->record.run.waves[0];
    if (wave->completed_at && !app->drifted)
        return gate_go();
    Gate gate = permit(step, wave->completed_at ? MOVE_REPAIR : MOVE_WRITE);
    if (gate.answer != GATE_GO)
        return gate;
    if (wave->completed_at)
        oracle_repairs(app);
    oracle_writes(app, step->sync->files);
    if (app->live != step->sync->files)
        app->written_at = scene.now;
    app->live = step->sync->files;
    app->drifted = false;
    wave->state = WAVE_COMPLETED;
    wave->completed_at = wave->completed_at ?: scene.now;
    inventory_saved();
    return gate;
}

static Gate go_forward(const Step *step)
{
    Record *record = &step->app->record;
    Gate gate = record->run.waves_started ? gate_go() : start_wave(step);
    if (gate.answer == GATE_GO)
        gate = write_workload(step);
    if (gate.answer != GATE_GO || record->run.state != RUN_GOING)
        return gate;
    if (scene.setup.waits_for_health && record->run.waves_started == 1)
        gate = pods_of(step->app) == PODS_READY
                   ? start_wave(step)
                   : gate_wait(REASON_WAITING_FOR_WAVE_HEALTH, NEVER, "the Pods are not ready");
    if (gate.answer == GATE_GO) {
        plan_applied(record, scene.now);
        oracle_applies(step->app);
        inventory_saved();
    }
    return gate;
}

static bool falls_back(const Step *step)
{
    return step->policy.rollback && plan_fallback(&step->app->record);
}

static Gate stay_failed(const Step *step)
{
    const Run *run = &step->app->record.run;
    Gate gate = gate_stop(reason_find(run->reason)->name, "it has failed");
    if (falls_back(step))
        return gate;
    gate.look_again = plan_retry_at(run, &step->policy.retry);
    if (scene.now >= gate.look_again)
        gate.look_again = permit(step, MOVE_RETRY).look_again;
    Millis due =
        run->waves_started && run->waves[0].completed_at ? write_workload(step).look_again : NEVER;
    gate.look_again = MIN(gate.look_again, due);
    return gate;
}

/* The reason for which the run fails now, or NULL. */
static const char *find_failure(const Step *step, Gate *gate)
{
    const Run *run = &step->app->record.run;
    if (run->state == RUN_GOING && gate->answer == GATE_WAIT &&
        !reason_has(gate->reason, UNTIMED)) {
        Millis limit = plan_deadline(run, run->tried_at, step->policy.timeout);
        if (scene.now >= limit)
            return REASON_SYNC_TIMED_OUT;
        gate->look_again = MIN(gate->look_again, limit);
    }
    return run->state == RUN_APPLIED && !run->healthy_at && falls_back(step) &&
                   pods_of(step->app) == PODS_CRASHING
               ? REASON_UNHEALTHY
               : NULL;
}

static Gate follow_run(const Step *step)
{
    Record *record = &step->app->record;
    if (record->run.state == RUN_FAILED && !falls_back(step) &&
        scene.now >= plan_retry_at(&record->run, &step->policy.retry) &&
        permit(step, MOVE_RETRY).answer == GATE_GO) {
        say(step->app, "retries");
        oracle_retries(step->app);
        plan_retry(record, scene.now);
        inventory_saved();
    }
    if (record->run.state == RUN_FAILED)
        return stay_failed(step);
    Gate gate = go_forward(step);
    const char *failure = find_failure(step, &gate);
    if (!failure)
        return gate;
    say(step->app, "fails: %s", failure);
    oracle_fails(step->app, failure == REASON_SYNC_TIMED_OUT);
    plan_fail(record, failure, "it has failed", scene.now);
    inventory_saved();
    return stay_failed(step);
}

static void accept_if_rendered_again(const Step *step)
{
    Record *record = &step->app->record;
    if (step->sync->stored || record->run.kind == RUN_SYNC || record->run.state != RUN_APPLIED)
        return;
    oracle_accepts(step->app);
    record->run.kind = RUN_SYNC;
    record->rejected = (Digest){""};
    free(TAKE(record->rejection));
    inventory_saved();
}

static Gate advance_apply(const Step *step)
{
    App *app = step->app;
    Run *run = &app->record.run;
    if (plan_note_pause(run, step->policy.paused, scene.now))
        inventory_saved();
    Gate gate = is_recorded(app, step->sync) ? gate_go() : begin_run(step);
    if (gate.answer != GATE_GO)
        return gate;
    gate = follow_run(step);
    accept_if_rendered_again(step);
    if (gate.answer == GATE_GO && !run->healthy_at && pods_of(app) == PODS_READY) {
        run->healthy_at = scene.now;
        inventory_saved();
    }
    if (run->kind != RUN_ROLLBACK || step->sync->kind == RUN_PIN || !step->sync->stored)
        return gate;
    if (run->state == RUN_GOING && gate.answer == GATE_WAIT)
        gate.reason = REASON_ROLLING_BACK;
    return gate.answer == GATE_GO ? rolled_back_gate() : gate;
}

static Gate advance_removal(const Step *step)
{
    App *app = step->app;
    if (!app->record.run.number)
        return gate_go();
    Gate gate = app->record.run.state == RUN_REMOVING ? gate_go() : permit(step, MOVE_DELETE);
    if (gate.answer != GATE_GO)
        return gate;
    if (app->record.run.state != RUN_REMOVING)
        start_run(step, RUN_REMOVING);
    gate = permit(step, MOVE_PRUNE);
    if (gate.answer != GATE_GO)
        return gate;
    require(!is_paused(app), app, "pause: nothing is deleted while it is paused");
    app->live = 0;
    record_clear(&app->record);
    inventory_saved();
    return gate;
}
