/* Keeps a Release's newest render in step with its spec, its source and its values. */
#include "control/release/attempt.h"

#include "health/custom.h"
#include "io/loop.h"
#include "render/common/shared.h"
#include "render/inputs/secret_marks.h"

#include <event2/event.h>

static void rest(evutil_socket_t fd UNUSED, short what UNUSED, void *context UNUSED)
{
    shared_runs_forget();
}

struct event *renders_new_rest_timer(void)
{
    return evtimer_new(loop_base(), rest, NULL);
}

void release_forget_render(Release *release)
{
    release->render.inputs = (Digest){""};
    release->render.due = 0;
}

void release_give_up_render(Release *release)
{
    release_forget_render(release);
    summary_withdraw(release);
    if (release_is_out_of_date(release))
        release_settle(release, release->freshness.changes);
}

void release_render_clear(LastRender *render)
{
    free(render->revision);
    free(render->revision_id);
    free(render->failure);
    json_decref(render->schedule);
}

Gate attempt_make_bundle(Attempt *attempt)
{
    release_count_render();
    Gate gate = attempt_produce(attempt);
    if (gate.answer == GATE_GO)
        gate = attempt_expand_mutations(attempt);
    if (gate.answer != GATE_GO)
        return gate;
    Bundle *bundle = &attempt->bundle;
    Err err;
    redactor_add_all(&bundle->secrets, &attempt->secrets);
    if (!secret_marks_write(&bundle->render, &bundle->secrets, &err))
        return attempt_failed(err.kind == ERR_INPUT ? REASON_INVALID : REASON_CLUSTER_ERROR,
                              attempt, &err);
    attempt_leave_basis(attempt);
    return gate;
}

Gate attempt_make_sync(Attempt *attempt, bool forced, Sync **out)
{
    Pass *pass = attempt->pass;
    Release *release = pass->release;
    bool early = release_ask(pass, MOVE_RENDER).answer != GATE_GO;
    Err err = {0};
    Gate gate = gate_go();
    if (!health_exprs_check(json_at(pass->object, "spec.healthAssessment.healthCheckExprs"), &err))
        gate = gate_stop(REASON_INVALID, "spec.healthAssessment.%s", err.text);
    else if (forced || !attempt_take_stored(attempt))
        gate = attempt_make_bundle(attempt);
    if (gate.answer == GATE_GO) {
        Bundle *bundle = &attempt->bundle;
        attempt->chart = bundle->render.inputs;
        if (*attempt->chart.hex)
            digest_add_text(&attempt->chart, attempt->spec.hex);
        str_assign(&bundle->revision, attempt->revision.label);
        SyncHost host = release_host(release);
        *out = sync_new(release->link.inventory, bundle, &pass->policy, &host, &err);
        if (!*out)
            gate = attempt_failed(err.kind == ERR_INPUT ? REASON_INVALID : REASON_CLUSTER_ERROR,
                                  attempt, &err);
    }
    /* A stored render has no content, and did not depend on the cluster. */
    bool final =
        !early || (*out && !release_reads_values(pass->object) &&
                   !(attempt->content.renderer && content_reads_cluster(&attempt->content)));
    release->render.timing = final                                   ? RENDER_FINAL
                             : !*out && err.status == HTTP_NOT_FOUND ? RENDER_LACKS_KIND
                                                                     : RENDER_EARLY;
    return gate;
}

bool release_needs_new_render(const Release *release)
{
    return release_newest(release) && sync_needs_new_render(release_newest(release)) &&
           !release->render.failure && !release->runs.pinned;
}

static bool looks_up(const Release *release)
{
    return release_newest(release) && sync_has_lookups(release_newest(release));
}

/* Go once it has a place among those that fetch or render. */
static Gate enter_lane(const Attempt *attempt, Rendering *rendering)
{
    Release *release = attempt->pass->release;
    AUTO_FREE char *lane = xasprintf("%s %s %s", attempt->source_kind, release->spec.source.key,
                                     json_text(attempt->pass->object, "spec.content.type"));
    if (rendering_begin(release->link.connection, lane, &release->managed, rendering))
        return gate_go();
    return gate_wait(REASON_WAITING_FOR_SOURCE, NEVER,
                     "waits behind other Releases of %s %s, whose fetch or render is slow",
                     attempt->source_kind, release->spec.source.key);
}

/* A revision in which all that the last render read is the same counts as that render's. */
static Gate read_inputs(Attempt *attempt, bool forced)
{
    const Release *release = attempt->pass->release;
    bool is_first = !release->basis && !release_newest(release) && !release->render.failure;
    Gate gate = attempt_read_inputs(attempt);
    if (gate.answer != GATE_GO || forced)
        return gate;
    if (is_first && release->managed.controller->watches)
        attempt_recall_basis(attempt);
    Rendering rendering;
    if (attempt_may_be_known(attempt) &&
        (gate = enter_lane(attempt, &rendering)).answer == GATE_GO) {
        gate = attempt_check_basis(attempt);
        rendering_end(&rendering);
    }
    attempt_identify(attempt);
    return gate;
}

static void refuse_request(Release *release, const char *request, const char *revision)
{
    sync_request_end(&release->state, request);
    AUTO_FREE char *why = xasprintf("%s has other content than the sync was requested for, so that "
                                    "request is dropped",
                                    revision);
    release_note(release, &(Change){.type = CHANGE_WARNING, .note = why});
}

static Gate render_if_changed(Pass *pass, const char *request, bool forced)
{
    Release *release = pass->release;
    ReleaseState *state = &release->state;
    CLEANUP(attempt_clear) Attempt attempt = {.pass = pass};
    Gate gate = read_inputs(&attempt, forced);
    if (gate.answer != GATE_GO)
        return gate;
    Digest inputs = attempt.inputs; /* any edit of the spec is a reason for a new Sync */
    int64_t generation = json_int(pass->object, "metadata.generation", 0);
    digest_add(&inputs, &generation, sizeof generation);
    bool same = digest_eq(&inputs, &release->render.inputs);
    if (!forced && same && !(looks_up(release) && sync_lookups_changed(release_newest(release)))) {
        attempt_confirm_basis(&attempt);
        return gate;
    }
    Rendering rendering;
    if ((gate = enter_lane(&attempt, &rendering)).answer != GATE_GO)
        return gate;
    loop_set_timer(releases_of(release)->rest_timer, SHARED_RUNS_KEPT_FOR);
    release->render.inputs = inputs;
    summary_withdraw(release);
    releases_of(release)->fleets.hear(
        release, !same && release_reads_values(pass->object) ? NEWS_VALUES : NEWS_INPUTS);
    RequestOptions asked = request ? request_options(pass->object, request, NULL)
                                   : pending_request(state, pass->object, NULL);
    attempt.rerender = (Rerender){.always = asked.rerender || pass->rerender,
                                  .unasked = !asked.request && !release_needs_new_render(release)};
    Sync *sync = NULL;
    gate = attempt_make_sync(&attempt, forced, &sync);
    rendering_end(&rendering);
    /* An outage says nothing about the content. */
    if (!reason_has(gate.reason, CUT_OFF | NO_CONTENT))
        candidate_offer_chart(&state->candidate, &attempt.inputs,
                              sync ? sync_id(sync) : &(Digest){""}, &attempt.chart);
    AUTO_FREE char *approved = TAKE(state->approved_revision);
    if ((request || str_eq(approved, attempt.revision.label)) &&
        !reason_has(gate.reason, NO_CONTENT))
        sync_request_take(state, request ?: state->sync_request, &attempt.inputs);
    if (!sync)
        return gate;
    release->render.content = *attempt.chart.hex ? attempt.chart : *sync_id(sync);
    if (*attempt.chart.hex && attempt.variables)
        digest_add_text(&release->render.content, variables_digest(attempt.variables).hex);
    if (request && asked.content && !str_eq(asked.content, release->render.content.hex))
        refuse_request(release, request, attempt.revision.label);
    json_decref(release->render.schedule);
    release->render.schedule = json_incref((json_t *)sync_schedule(sync)) ?: json_null();
    release_set_next(release, sync);
    attempt_confirm_basis(&attempt);
    return gate;
}

static void note_outcome(Pass *pass, const Gate *gate)
{
    Release *release = pass->release;
    LastRender *render = &release->render;
    render->due = release_reads_values(pass->object) || looks_up(release)
                      ? clock_now() + pass->interval
                      : NEVER;
    free(TAKE(render->failure));
    if (gate->answer == GATE_GO) {
        render->failures = 0;
        free(TAKE(release->state.broken_by));
        return;
    }
    bool rendered_before =
        release_newest(release) || json_str(pass->object, "status.appliedRevision");
    if (rendered_before && !release->state.broken_by && !reason_has(gate->reason, NO_CONTENT))
        str_assign(&release->state.broken_by, render->revision_id);
    summary_withdraw(release);
    render->failure = NEW(Gate);
    *render->failure = *gate;
    render->failure->look_again =
        clock_now() + backoff_delay(++render->failures, SECOND, pass->interval);
    release_set_next(release, NULL);
}

static Gate try_render(Pass *pass, bool forced)
{
    Release *release = pass->release;
    /* The object is as old as this reconcile. A later change wakes another. */
    uint64_t changes = release->freshness.changes;
    bool current = json_int(pass->object, "metadata.generation", 0) == release->spec.generation;
    const char *request = sync_request_open(&release->state, pass->object);
    Gate gate = release_source_gate(pass);
    release->freshness.is_reading = true;
    if (gate.answer == GATE_GO)
        gate = render_if_changed(pass, request, forced || request || release->render.failure);
    release->freshness.is_reading = false;
    if (gate.answer == GATE_WAIT) {
        /* A source that answers with no news wakes only those that are out of date. */
        if (!release_is_out_of_date(release))
            release_note_change(release);
        return gate;
    }
    if (request && sync_request_open(&release->state, pass->object))
        sync_request_end(&release->state, request);
    note_outcome(pass, &gate);
    if (current)
        release_settle(release, changes);
    return gate_go();
}

Gate release_render(Pass *pass)
{
    Release *release = pass->release;
    const LastRender *render = &release->render;
    bool forced = release_needs_new_render(release) ||
                  (render->timing != RENDER_FINAL && (release->runs.next || render->failure) &&
                   release_ask(pass, MOVE_RENDER).answer == GATE_GO);
    Gate gate = gate_go();
    if (forced || release_is_out_of_date(release) ||
        sync_request_open(&release->state, pass->object) ||
        clock_now() >= MIN(render->due, render->failure ? render->failure->look_again : NEVER))
        gate = try_render(pass, forced);
    if (gate.answer == GATE_GO && !render->failure)
        gate.look_again = render->due;
    /* The kind may come with a Release that is still awaited. */
    else if (gate.answer == GATE_GO && render->timing == RENDER_LACKS_KIND &&
             release_ask(pass, MOVE_RENDER).answer != GATE_GO)
        gate = release_ask(pass, MOVE_SYNC);
    else if (gate.answer == GATE_GO)
        gate = *render->failure;
    if (reason_has(gate.reason, NO_CONTENT))
        pass_note_wait(
            pass, gate.reason,
            (ObjectRef){release->spec.source_kind->resource.kind, release->spec.source.key}, NEVER);
    return gate;
}

void release_render_from_history(Release *release, const Sync *sync)
{
    free(TAKE(release->render.failure));
    release->render.timing = RENDER_FINAL;
    if (sync)
        str_assign(&release->render.revision, sync_revision(sync));
}
