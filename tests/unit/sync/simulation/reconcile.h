/* Stands in for link.c, render.c, runs.c, step.c and release.c of src/control/release, under their
 * functions' names. A change to one of those belongs here too. */
#pragma once

#include "api/names.h"
#include "sync/simulation/memory.h"

static bool history_answers(const Record *record, const char *request, bool rollback)
{
    for (size_t age = 0; request && age <= record->history_count; age++) {
        const Run *run = record_run(record, age);
        if (run->request && (run->kind == RUN_ROLLBACK) == rollback)
            return str_eq(run->request, request);
    }
    return false;
}

static void release_open(App *app)
{
    Release *release = release_of(app);
    ReleaseState *state = &release->state;
    release->opened = memory.has_changed = true;
    release_state_read(state, app->object);
    const char *sync = sync_request_open(state, app->object)
                           ?: state->sync_pending ? state->sync_request
                                                  : NULL;
    const char *rollback = rollback_request_open(state, app->object);
    if (history_answers(&app->record, sync, false))
        sync_request_end(state, sync);
    if (history_answers(&app->record, rollback, true))
        str_assign(&state->rollback_request, rollback);
}

static void release_set_next(Release *release, Sync sync)
{
    sync.restart = release->state.sync_pending;
    release->next = sync;
}

static void drop_rollback(Release *release)
{
    release->rollback = (Sync){0};
    release->rollback_request = (TimeText){""};
}

static void release_settle(Release *release)
{
    memory.has_changed |= !release->up_to_date;
    release->up_to_date = true;
}

static void release_give_up_render(Release *release)
{
    release->inputs = (Digest){""};
    release_settle(release);
}

static Gate release_render(App *app)
{
    Release *release = release_of(app);
    ReleaseState *state = &release->state;
    const char *request = sync_request_open(state, app->object);
    Digest inputs = digest_for(scene.head, app->generation);
    if (request || release->render_failure || !digest_eq(&inputs, &release->inputs)) {
        const Files *files = head_files(app);
        release->inputs = inputs;
        RequestOptions asked = request ? request_options(app->object, request, NULL)
                                       : pending_request(state, app->object, NULL);
        release->render_failure = scene.fetch_fails                     ? REASON_SOURCE_FAILED
                                  : files->broken || app->cannot_render ? REASON_RENDER_FAILED
                                                                        : NULL;
        Digest render = release->render_failure ? (Digest){""} : digest_for(files->id, 0);
        if (!scene.fetch_fails)
            candidate_offer(&state->candidate, &inputs, &render);
        if (request && scene.fetch_fails)
            sync_request_end(state, request);
        else if (request)
            sync_request_take(state, request, &inputs);
        release_set_next(release, (Sync){files_in(&render), .rerendered = asked.rerender});
    }
    release_settle(release);
    return release->render_failure ? gate_stop(release->render_failure, "no render") : gate_go();
}

static Gate release_pin(App *app)
{
    Release *release = release_of(app);
    const char *request = sync_request_open(&release->state, app->object);
    release_give_up_render(release);
    if (release->pinned == app->pin && !request && (release->next.files || release->current.files))
        return gate_go();
    drop_rollback(release);
    Digest inputs = digest_for(0, app->pin);
    candidate_offer(&release->state.candidate, &inputs, &(Digest){""});
    if (request)
        sync_request_take(&release->state, request, &inputs);
    release->pinned = app->pin;
    release->render_failure = NULL;
    release_set_next(release, (Sync){app->pin, RUN_PIN, .stored = true});
    return gate_go();
}

static void promote(App *app, Sync *sync, const char *request)
{
    Release *release = release_of(app);
    if (sync == &release->current || !is_recorded(app, sync))
        return;
    if (request && sync == &release->rollback)
        str_assign(&release->state.rollback_request, request);
    else if (request)
        sync_request_end(&release->state, request);
    release->current = *sync;
    if (sync == &release->rollback)
        drop_rollback(release);
    *sync = (Sync){0};
}

static SyncPolicy policy_for(const App *app, const RequestOptions *asked)
{
    Peers peers;
    return (SyncPolicy){.allow_mass_prune = asked->allow_mass_prune,
                        .request = asked->request,
                        .override = asked->override,
                        .paused = observe(app, NULL, MOVE_WAVE, &peers).paused_by.key,
                        .timeout = SYNC_TIMEOUT,
                        .rollback =
                            scene.setup.rolls_back && !app->pin ? ROLLBACK_ON_RELEASE_FAILURE : 0,
                        .retry = {scene.setup.retries ? RETRY_AFTER : 0, RETRY_AFTER, 1}};
}

static Gate release_step(App *app, Sync *sync, const Gate *newest)
{
    Release *release = release_of(app);
    const char *rollback = str_or(release->rollback_request.text, NULL);
    bool is_rollback = sync == &release->rollback;
    RequestOptions asked = sync == &release->current ? (RequestOptions){0}
                           : is_rollback             ? request_options(app->object, rollback, NULL)
                                         : pending_request(&release->state, app->object, NULL);
    Move beginning = is_rollback       ? rollback ? MOVE_RESTORE : MOVE_FALL_BACK
                     : release->pinned ? MOVE_RESTORE
                                       : MOVE_SYNC;
    Gate gate = advance_apply(&(Step){app, sync, beginning, newest, policy_for(app, &asked)});
    promote(app, sync, asked.request);
    return gate;
}

static Sync stored_rollback(const App *app, const char *ref)
{
    const Run *run = ref ? plan_find_run(&app->record, ref) : plan_previous_good(&app->record);
    bool is_other = run && !digest_eq(&run->id, &app->record.run.id);
    return (Sync){is_other ? files_in(&run->id) : 0, RUN_ROLLBACK, .stored = true};
}

static void take_rollback_request(App *app)
{
    Release *release = release_of(app);
    const char *request = rollback_request_open(&release->state, app->object);
    bool overruled = request && rollback_is_overruled(app->object, request);
    if (!request || (!overruled && str_eq(request, release->rollback_request.text)))
        return;
    drop_rollback(release);
    if (!overruled && !release->pinned)
        release->rollback =
            stored_rollback(app, json_annotation(app->object, ANNOTATION_ROLLBACK_TO));
    if (release->rollback.files) {
        copy_request(&release->rollback_request, request);
        return;
    }
    str_assign(&release->state.rollback_request, request);
    write_status(app);
    json_set_text(json_ensure(app->object, "status"), "lastHandledRollbackAt", request);
}

static Gate fall_back_if_failed(App *app, Gate gate)
{
    Release *release = release_of(app);
    if (!scene.setup.rolls_back || app->pin || app->record.run.state != RUN_FAILED ||
        !plan_fallback(&app->record))
        return gate;
    release->rollback = stored_rollback(app, NULL);
    return release_step(app, &release->rollback, NULL);
}

static Gate step_deployed(App *app, const Gate *newest)
{
    Release *release = release_of(app);
    if (!release->rollback.files)
        return fall_back_if_failed(app, release_step(app, &release->current, newest));
    Gate gate = release_step(app, &release->rollback, NULL);
    Millis due = release->rollback.files && release->current.files
                     ? release_step(app, &release->current, newest).look_again
                     : NEVER;
    gate.look_again = MIN(gate.look_again, due);
    return gate;
}

static bool says_more(const Release *release, const Gate *deployed, const Gate *newest)
{
    if (*release->rollback_request.text && reason_is_about(deployed->reason, TOPIC_TIME))
        return true;
    if (reason_is_about(newest->reason, TOPIC_ROLLBACK))
        return deployed->answer != GATE_GO;
    return reason_is_about(deployed->reason, TOPIC_ROLLBACK) &&
           reason_has(newest->reason, NO_CONTENT);
}

static Gate step_behind(App *app, const Gate *newest)
{
    Release *release = release_of(app);
    const Run *last = &app->record.run;
    if (!release->current.files || (!release->current.stored && last->kind != RUN_SYNC))
        release->current = (Sync){files_in(&last->id), last->kind, .stored = true};
    if (!release->current.files && !release->rollback.files)
        return *newest;
    Gate deployed = step_deployed(app, newest);
    Gate gate = says_more(release, &deployed, newest) ? deployed : *newest;
    gate.look_again = MIN(newest->look_again, deployed.look_again);
    return gate;
}

static Gate release_drive(App *app, const Gate *newest)
{
    Release *release = release_of(app);
    take_rollback_request(app);
    if (newest->answer != GATE_GO)
        return step_behind(app, newest);
    if (!release->next.files)
        return step_deployed(app, NULL);
    if (*release->rollback_request.text && !release->state.sync_pending) {
        Gate held = release_step(app, &release->rollback, NULL);
        if (release->rollback.files)
            return step_behind(app, &held);
    }
    Gate gate = release_step(app, &release->next, NULL);
    if (release->next.files)
        return step_behind(app, &gate);
    if (*release->rollback_request.text)
        return release_step(app, &release->rollback, NULL);
    drop_rollback(release);
    return fall_back_if_failed(app, gate);
}

static void release_publish(App *app, const Gate *gate)
{
    Release *release = release_of(app);
    summary_update(app, gate);
    release->look_again = gate->look_again;
    app->reason = gate->answer == GATE_GO ? REASON_APPLIED : gate->reason;
    app->counted = member_state_name(counted_as(app));
    publish_state(app, &release->state);
    const char *held = release->rollback_request.text;
    if (*held || release->state.rollback_request)
        json_set_text(json_ensure(app->object, "status"), "heldRollbackAt",
                      reason_is_about(gate->reason, TOPIC_TIME) ? held : NULL);
}

static void conclude(App *app, const Gate *gate)
{
    Release *release = release_of(app);
    release_publish(app, gate);
    Digest inputs = digest_for(scene.head, app->generation);
    if (!member_needs_fingerprint(&release->state, gate) || scene.fetch_fails ||
        (release->state.candidate.content.known && digest_eq(&inputs, &release->fingerprinted)))
        return;
    const Files *files = head_files(app);
    bool renders = !files->broken && !app->cannot_render;
    if (renders)
        release->fingerprinted = inputs;
    member_compare(
        &release->state,
        &(Fingerprint){true, .objects = renders ? digest_for(files->id, 0) : (Digest){""}});
    release_publish(app, gate);
}

static void finalize(App *app, ReleasePhase phase, Gate gate)
{
    Release *release = release_of(app);
    if (phase == RELEASE_DELETING) {
        deletion_take_request(&release->state, app->object);
        RequestOptions asked = pending_request(&release->state, app->object, NULL);
        gate =
            advance_removal(&(Step){app, &(Sync){0}, MOVE_DELETE, NULL, policy_for(app, &asked)});
    }
    release->current = release->next = (Sync){0};
    release_publish(app, &gate);
    app->gone = gate.answer == GATE_GO;
    memory.has_changed |= app->gone;
}

static void release_reconcile(App *app)
{
    Release *release = release_of(app);
    if (!release->opened)
        release_open(app);
    Peers peers;
    ReleaseFacts facts = observe(app, NULL, app->deleting ? MOVE_FINALIZE : MOVE_RECONCILE, &peers);
    Decision why;
    ReleasePhase phase = release_phase(&facts, scene.now, &why);
    if (app->deleting) {
        finalize(app, phase, why.gate);
        return;
    }
    if (phase == RELEASE_BLOCKED) {
        release_give_up_render(release);
        conclude(app, &why.gate);
        return;
    }
    if (phase != RELEASE_PINNED && release->pinned) {
        release->pinned = 0;
        release->current = release->next = (Sync){0};
    }
    Gate gate = phase == RELEASE_PINNED ? release_pin(app) : release_render(app);
    gate = release_drive(app, &gate);
    conclude(app, &gate);
}

static void start_deleting(App *app)
{
    if (app->deleting)
        return;
    app->deleting = true;
    app->deleted_at = scene.now;
    json_set_text(json_ensure(app->object, "metadata"), "deletionTimestamp",
                  time_text(scene.now).text);
}

static void fleet_reconcile(void)
{
    FleetPhase phase =
        fleet_phase(&(FleetFacts){.deleting = scene.fleet_deleting, .paused = scene.fleet_paused});
    if (phase == FLEET_ACTIVE && !memory.fleet_has_plan)
        memory.fleet_has_plan = memory.has_changed = true;
    if (phase != FLEET_DELETED)
        return;
    scene.fleet_gone = memory.has_changed = true;
    EACH_APP (app)
        start_deleting(app);
}
