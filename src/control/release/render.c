/* Keeps a Release's newest render in step with its spec, its source and its values. */
#include "control/release/release.h"

#include "api/names.h"
#include "control/source/extras.h"
#include "io/loop.h"

/* One try at a render. It copies what it needs of the source, which may change while it waits. */
typedef struct {
    Pass *pass;
    const char *source_kind;
    Remote *remote;
    Revision revision;
    json_t *values;
    Redactor secrets;
    Digest spec;   /* the parts of it that a render depends on */
    Digest inputs; /* with that */
    Digest chart;  /* likewise; none for other content */
    Content content;
    DependencyResolver resolver;

    Rerender rerender;
    Bundle bundle;
    Fingerprint *fingerprint; /* wanted in place of the bundle */
} Attempt;

static void attempt_clear(Attempt *attempt)
{
    remote_free(&attempt->remote);
    revision_free(&attempt->revision);
    json_decref(attempt->values);
    redactor_free(&attempt->secrets);
    content_free(&attempt->content);
    bundle_free(&attempt->bundle);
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

static Gate failed(const char *reason, const Attempt *attempt, const Err *err)
{
    Gate gate = gate_stop(reason, "%s", err->text);
    redactor_apply(&attempt->secrets, gate.message);
    return gate;
}

static Digest digest_of_json(json_t *owned)
{
    AUTO_JSON json_t *value = owned;
    AUTO_FREE char *text = json_to_text(value);
    return digest_of_text(text);
}

static Gate read_inputs(Attempt *attempt)
{
    Release *release = attempt->pass->release;
    const json_t *object = attempt->pass->object;
    const Source *source = release_source(release);
    attempt->source_kind = release->spec.source_kind->resource.kind;
    Err err;
    if (!listing_resolve(source->listing, release_selector(release, object), &attempt->revision,
                         &err))
        return gate_stop(REASON_SOURCE_FAILED, "%s: %s %s: %s",
                         release->spec.source_kind->selector_path, attempt->source_kind,
                         release->spec.source.key, err.text);
    attempt->remote = remote_copy(source->remote);
    if (!attempt->fingerprint) {
        str_assign(&release->render.revision, attempt->revision.label);
        str_assign(&release->render.revision_id, attempt->revision.id);
    }
    attempt->values = release_values(release, object, &attempt->secrets, &err);
    if (!attempt->values)
        return failed(REASON_RENDER_FAILED, attempt, &err);
    attempt->spec = digest_of_json(json_pack(
        "[O?,O?,O?,O?]", json_at(object, "spec.clusterRef"), json_at(object, "spec.content"),
        json_at(object, "mutations"), json_at(object, "lifecycle")));
    /* With the selector, as two versions may be tags of one commit. */
    attempt->inputs = digest_of_json(json_pack("[s,s,s,s?,O,O?]", attempt->spec.hex,
                                               remote_content_key(attempt->remote).hex,
                                               attempt->revision.id, attempt->revision.sha256,
                                               attempt->values, release->updates.selector));
    return gate_go();
}

static bool produce_from(void *context, const Checkout *checkout, Err *err)
{
    Attempt *attempt = context;
    const Release *release = attempt->pass->release;
    attempt->content.scratch = source_cache_dir(release->managed.controller->cache);
    attempt->content.root = checkout_dir(checkout);
    attempt->content.checkout = checkout;
    if (attempt->fingerprint)
        return content_fingerprint(&attempt->content, &attempt->fingerprint->objects,
                                   &attempt->fingerprint->chart, err);
    bundle_free(&attempt->bundle);
    return bundle_produce(release->link.inventory, &attempt->content, attempt->rerender,
                          &attempt->bundle, err);
}

static Gate produce(Attempt *attempt)
{
    Release *release = attempt->pass->release;
    attempt->resolver = source_dependency_resolver(&release->managed);
    attempt->content = release_content(attempt->pass->object);
    attempt->content.resolver = &attempt->resolver;
    attempt->content.values = attempt->values;
    attempt->content.name =
        attempt->content.name ?: json_text(attempt->pass->object, "metadata.name");
    Err err;
    ReadOutcome read = source_read(release->managed.controller->cache, attempt->remote,
                                   &attempt->revision, produce_from, attempt, &err);
    if (read == READ_FETCH_FAILED)
        err_wrap(&err, "%s %s", attempt->source_kind, release->spec.source.key);
    return read == READ_OK
               ? gate_go()
               : failed(read == READ_FAILED ? REASON_RENDER_FAILED : REASON_SOURCE_FAILED, attempt,
                        &err);
}

static Gate make_sync(Attempt *attempt, Sync **out)
{
    Pass *pass = attempt->pass;
    Release *release = pass->release;
    bool early = release_ask(pass, MOVE_RENDER).answer != GATE_GO;
    Gate gate = produce(attempt);
    Err err = {0};
    if (gate.answer == GATE_GO) {
        Bundle *bundle = &attempt->bundle;
        attempt->chart = bundle->render.inputs;
        if (*attempt->chart.hex)
            digest_add_text(&attempt->chart, attempt->spec.hex);
        bundle->revision = xstrdup(attempt->revision.label);
        bundle->mutations = json_deep_copy(json_at(pass->object, "mutations"));
        bundle->lifecycle = json_deep_copy(json_at(pass->object, "lifecycle"));
        redactor_add_all(&bundle->secrets, &attempt->secrets);
        SyncHost host = release_host(release);
        *out = sync_new(release->link.inventory, bundle, &pass->policy, &host, &err);
        if (!*out)
            gate = failed(err.kind == ERR_INPUT ? REASON_INVALID : REASON_CLUSTER_ERROR, attempt,
                          &err);
    }
    bool final =
        !early ||
        (*out && !renderer_named(json_text(pass->object, "spec.content.type"))->reads_cluster);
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

static Gate render_if_changed(Pass *pass, const char *request, bool forced)
{
    Release *release = pass->release;
    ReleaseState *state = &release->state;
    CLEANUP(attempt_clear) Attempt attempt = {.pass = pass};
    Gate gate = read_inputs(&attempt);
    Digest inputs = attempt.inputs; /* any edit of the spec is a reason to render */
    int64_t generation = json_int(pass->object, "metadata.generation", 0);
    digest_add(&inputs, &generation, sizeof generation);
    bool same = digest_eq(&inputs, &release->render.inputs);
    if (gate.answer != GATE_GO ||
        (!forced && same && !(looks_up(release) && sync_lookups_changed(release_newest(release)))))
        return gate;
    AUTO_FREE char *lane = xasprintf("%s %s %s", attempt.source_kind, release->spec.source.key,
                                     json_text(pass->object, "spec.content.type"));
    Rendering rendering;
    if (!rendering_begin(release->link.connection, lane, &release->managed, &rendering))
        return gate_wait(REASON_WAITING_FOR_SOURCE, NEVER,
                         "waits behind other Releases of %s %s, whose fetch or render is slow",
                         attempt.source_kind, release->spec.source.key);
    release->render.inputs = inputs;
    summary_withdraw(release);
    releases_of(release)->fleets.hear(
        release, !same && release_reads_values(pass->object) ? NEWS_VALUES : NEWS_INPUTS);
    RequestOptions asked = request ? request_options(pass->object, request, NULL)
                                   : pending_request(state, pass->object, NULL);
    attempt.rerender = (Rerender){.always = asked.rerender || pass->rerender,
                                  .unasked = !asked.request && !release_needs_new_render(release)};
    Sync *sync = NULL;
    gate = make_sync(&attempt, &sync);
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
    json_decref(release->render.schedule);
    release->render.schedule = json_incref((json_t *)sync_schedule(sync)) ?: json_null();
    release_set_next(release, sync);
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
    if (gate.answer == GATE_GO)
        gate = render_if_changed(pass, request, forced || request || release->render.failure);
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

/* For a Release that may be blocked, and so is not woken by its source. */
static Gate read_inputs_anyway(Attempt *attempt, Millis *due)
{
    Pass *pass = attempt->pass;
    Release *release = pass->release;
    UpdatesPhase phase = release->updates.phase;
    Gate gate = phase == UPDATES_UNREAD ? release_updates_place(release, pass->object) : gate_go();
    release->updates.phase = phase;
    if (gate.answer == GATE_GO)
        gate = release_source_gate(pass);
    *due = clock_now() + (gate.answer == GATE_WAIT ? SECOND : pass->interval);
    return gate.answer == GATE_GO ? read_inputs(attempt) : gate;
}

Millis release_bind_request(Pass *pass)
{
    ReleaseState *state = &pass->release->state;
    const char *request = sync_request_open(state, pass->object);
    if (!request || json_at(pass->object, "pin"))
        return NEVER;
    Millis due;
    CLEANUP(attempt_clear) Attempt attempt = {.pass = pass};
    Gate gate = read_inputs_anyway(&attempt, &due);
    if (gate.answer == GATE_GO)
        sync_request_take(state, request, &attempt.inputs);
    else if (gate.answer == GATE_STOP)
        sync_request_end(state, request);
    return gate.answer == GATE_WAIT ? due : NEVER;
}

bool release_fingerprint(Pass *pass, Fingerprint *out, Millis *due)
{
    Release *release = pass->release;
    *out = (Fingerprint){.known = true};
    CLEANUP(attempt_clear) Attempt attempt = {.pass = pass, .fingerprint = out};
    if (read_inputs_anyway(&attempt, due).answer != GATE_GO ||
        (release->state.candidate.content.known &&
         digest_eq(&attempt.inputs, &release->render.fingerprinted)) ||
        reason_has(produce(&attempt).reason, NO_CONTENT) || task_cancelled())
        return false;
    if (*out->objects.hex || *out->chart.hex)
        release->render.fingerprinted = attempt.inputs;
    AUTO_JSON json_t *rest = json_pack("[O?,O?]", json_at(pass->object, "mutations"),
                                       json_at(pass->object, "lifecycle"));
    AUTO_FREE char *text = json_to_text(rest);
    if (*out->objects.hex)
        digest_add_text(&out->objects, text);
    if (*out->chart.hex)
        digest_add_text(&out->chart, text);
    return true;
}

void release_render_from_history(Release *release, const Sync *sync)
{
    free(TAKE(release->render.failure));
    release->render.timing = RENDER_FINAL;
    if (sync)
        str_assign(&release->render.revision, sync_revision(sync));
}
