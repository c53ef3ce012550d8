/* Keeps a Release's newest render in step with its spec, its source and its values. */
#include "control/release/release.h"

#include "api/names.h"
#include "control/fleet/fleet.h"
#include "control/runtime/tenants.h"
#include "control/source/extras.h"
#include "graph/update.h"
#include "io/loop.h"

/* One try at a render. It copies what it needs of the source, which may change while it waits. */
typedef struct {
    Release *release;
    const json_t *object;
    const ReleaseSettings *settings;
    bool requested;
    Remote *remote;
    Revision revision;
    json_t *values;
    Redactor secrets;
} Attempt;

static const char *source_kind_name(const Release *release)
{
    return release->source_kind->resource.kind;
}

static void settle(Release *release, uint64_t changes)
{
    release->changes_seen = changes;
    fleet_note_member(release, false);
    peers_wake_followers(release);
}

void release_give_up_render(Release *release)
{
    release->inputs = (Digest){""};
    release->standing.applied = false;
    release->must_render = true;
    if (release_is_out_of_date(release))
        settle(release, release->changes);
}

/* Go once the source has a listing that is new enough. */
static Gate source_gate(Release *release, const json_t *object)
{
    Source *source = release_source(release);
    if (!source)
        return gate_stop(REASON_SOURCE_FAILED, "spec.source: %s %s does not exist",
                         source_kind_name(release), release->source.key);
    /* Again, as its spec may have changed since this reconcile looked. */
    if (!reference_is_allowed(&source->managed, json_text(object, "metadata.namespace")))
        return gate_stop(REASON_NOT_ALLOWED, "spec.source: %s %s does not allow this namespace",
                         source_kind_name(release), release->source.key);
    json_t *selector = release_selector(release, object);
    bool covered = source->listing && listing_covers(source->listing, selector);
    if (source_want(source, release->managed.key, selector))
        release->ticket = source_ask(source);
    else if (release->wants_listing && (release->request_open || source->tried_at))
        release->ticket = source_ask_after(source, release->wants_listing_after);
    release->wants_listing = false;
    /* Only a person's request is worth waiting out minSyncInterval for. */
    bool awaits =
        source->answered < release->ticket &&
        (release->request_open || !source_is_resting(source) || (source->listing && !covered));
    if (awaits || !source->tried_at)
        return gate_wait(REASON_WAITING_FOR_SOURCE, NEVER, "waits for %s %s to be fetched%s",
                         source_kind_name(release), release->source.key,
                         source_is_resting(source) ? ", which its minSyncInterval holds back" : "");
    if (source->failure && (!covered || release->request_open || release->source_failed))
        return gate_stop(REASON_SOURCE_FAILED, "%s %s: %s", source_kind_name(release),
                         release->source.key, source->failure);
    return source_values_gate(&release->managed, object);
}

static Gate failed(const char *reason, const Attempt *attempt, const Err *err)
{
    Gate gate = gate_stop(reason, "%s", err->text);
    redactor_apply(&attempt->secrets, gate.message);
    return gate;
}

static Gate pin_revision(Attempt *attempt)
{
    Release *release = attempt->release;
    const Source *source = release_source(release);
    const char *field = release->source_kind->selector_path;
    Err err;
    if (!listing_resolve(source->listing, release_selector(release, attempt->object),
                         &attempt->revision, &err))
        return gate_stop(REASON_SOURCE_FAILED, "%s: %s %s: %s", field, source_kind_name(release),
                         release->source.key, err.text);
    attempt->remote = remote_copy(source->remote);
    str_assign(&release->revision, attempt->revision.label);
    str_assign(&release->revision_id, attempt->revision.id);
    return gate_go();
}

static Digest inputs_of(const Attempt *attempt)
{
    /* Two versions may be tags of one commit. */
    AUTO_JSON json_t *inputs = json_pack(
        "[I,s,s,s?,O,O?]", (json_int_t)json_int(attempt->object, "metadata.generation", 0),
        remote_content_key(attempt->remote).hex, attempt->revision.id, attempt->revision.sha256,
        attempt->values, attempt->release->updates.selector);
    AUTO_FREE char *text = json_to_text(inputs);
    return digest_of_text(text);
}

typedef struct {
    Release *release;
    Content content;
    Rerender rerender;
    Bundle *bundle;
} Reading;

static bool produce_from(void *context, const Checkout *checkout, Err *err)
{
    Reading *reading = context;
    reading->content.scratch = source_cache_dir(reading->release->managed.controller->cache);
    reading->content.root = checkout_dir(checkout);
    reading->content.checkout = checkout;
    bundle_free(reading->bundle);
    return bundle_produce(reading->release->inventory, &reading->content, reading->rerender,
                          reading->bundle, err);
}

static Gate make_sync(Attempt *attempt, Sync **out)
{
    Release *release = attempt->release;
    AUTO_CONTENT Content content = release_content(attempt->object);
    DependencyResolver resolver = source_dependency_resolver(&release->managed);
    content.resolver = &resolver;
    content.values = attempt->values;
    Rerender rerender = {.always = release->rerender_owed,
                         .unasked = !release->restart_owed && !release_needs_new_render(release)};
    AUTO_BUNDLE Bundle bundle = {0};
    Err err;
    ReadOutcome read =
        source_read(release->managed.controller->cache, attempt->remote, &attempt->revision,
                    produce_from, &(Reading){release, content, rerender, &bundle}, &err);
    if (read == READ_FETCH_FAILED)
        err_wrap(&err, "%s %s", source_kind_name(release), release->source.key);
    if (read != READ_OK)
        return failed(read == READ_FAILED ? REASON_RENDER_FAILED : REASON_SOURCE_FAILED, attempt,
                      &err);
    bundle.revision = xstrdup(attempt->revision.label);
    bundle.mutations = json_deep_copy(json_at(attempt->object, "mutations"));
    bundle.lifecycle = json_deep_copy(json_at(attempt->object, "lifecycle"));
    redactor_add_all(&bundle.secrets, &attempt->secrets);
    SyncHost host = release_host(release);
    *out = sync_new(release->inventory, &bundle, &attempt->settings->policy, &host, &err);
    return *out ? gate_go()
                : failed(err.kind == ERR_INPUT ? REASON_INVALID : REASON_CLUSTER_ERROR, attempt,
                         &err);
}

/* A manual sync that was waiting at a later gate when the controller stopped. */
static bool was_permitted(const Attempt *attempt)
{
    const json_t *object = attempt->object;
    /* The gates that are asked only once a person has spoken. */
    static const char *const later_gates[] = {
        REASON_WAITING_FOR_CLUSTER_WAVE, REASON_WAITING_FOR_STAGE,  REASON_WAITING_FOR_SLOT,
        REASON_ROLLOUT_HALTED,           REASON_WAITING_FOR_WINDOW, REASON_PAUSED,
        REASON_WAITING_FOR_STREAM};
    bool waited = false;
    for (size_t i = 0; i < COUNT(later_gates); i++)
        waited |= str_eq(json_str(json_condition(object, "Applied"), "reason"), later_gates[i]);
    return waited && !json_at(object, "status.heldRollbackAt") &&
           json_int(object, "status.observedGeneration", 0) ==
               json_int(object, "metadata.generation", 0) &&
           str_eq(json_str(object, "status.revision"), attempt->revision.label);
}

bool release_may_mass_prune(const json_t *object, const char *revision)
{
    const char *seen = json_annotation(object, ANNOTATION_MASS_PRUNE_REVISION);
    return str_eq(json_annotation(object, ANNOTATION_MASS_PRUNE_REQUESTED),
                  json_annotation(object, ANNOTATION_SYNC_REQUESTED)) &&
           (!seen || str_eq(seen, revision));
}

static void replace_next(Release *release, Sync *sync)
{
    Sync *old = release->next;
    release->next = sync;
    sync_free(old);
}

static Sync *newest_sync(const Release *release)
{
    return release->next ?: release->current;
}

bool release_needs_new_render(const Release *release)
{
    return newest_sync(release) && sync_needs_new_render(newest_sync(release)) &&
           !release->render_failure && !release->pinned;
}

static bool looks_up(const Release *release)
{
    return newest_sync(release) && sync_has_lookups(newest_sync(release));
}

static Gate render_if_changed(Attempt *attempt, bool forced)
{
    Release *release = attempt->release;
    Gate gate = pin_revision(attempt);
    if (gate.answer != GATE_GO)
        return gate;
    Err err;
    attempt->values = release_values(release, attempt->object, &attempt->secrets, &err);
    if (!attempt->values)
        return failed(REASON_RENDER_FAILED, attempt, &err);
    Digest inputs = inputs_of(attempt);
    if (!forced && digest_eq(&inputs, &release->inputs) &&
        !(looks_up(release) && sync_lookups_changed(newest_sync(release))))
        return gate;
    const char *type = json_text(attempt->object, "spec.content.type");
    AUTO_FREE char *lane =
        xasprintf("%s %s %s", source_kind_name(release), release->source.key, type);
    Rendering rendering;
    if (!rendering_begin(release->connection, lane, &release->managed, &rendering))
        return gate_wait(REASON_WAITING_FOR_SOURCE, NEVER,
                         "waits behind other Releases of %s %s, whose fetch or render is slow",
                         source_kind_name(release), release->source.key);
    bool first = !*release->inputs.hex;
    if (release_reads_values(attempt->object) && !digest_eq(&inputs, &release->inputs))
        fleet_recheck_siblings(release);
    /* A request is used up once its sync has begun, and covers no later change of a lookup. */
    if (!release->next && !release->restart_owed && looks_up(release))
        release->permitted = release->mass_prune_for = (Digest){""};
    /* An override is for the render that was asked for, not for whatever comes after. */
    if (!attempt->requested && !release->request_open && !release->overrides_for_rollback &&
        !digest_eq(&inputs, &release->permitted))
        free(TAKE(release->override));
    if (attempt->requested || (first && was_permitted(attempt)))
        release->permitted = inputs;
    if (attempt->requested && release_may_mass_prune(attempt->object, attempt->revision.label))
        release->mass_prune_for = inputs;
    release->restart_owed |= attempt->requested;
    release->rerender_owed |=
        attempt->requested &&
        str_eq(json_annotation(attempt->object, ANNOTATION_RERENDER_REQUESTED),
               json_annotation(attempt->object, ANNOTATION_SYNC_REQUESTED));
    /* Each revision, and each request, has the whole limit of its cluster wave. */
    if (attempt->requested || !digest_eq(&inputs, &release->inputs))
        release->waiting_since = 0;
    release->inputs = inputs;
    if (release->standing.member == MEMBER_HEALTHY)
        release->standing.member = MEMBER_PENDING;
    release->standing.applied = false;

    bool early = peers_cluster_wave_gate(release).answer != GATE_GO;
    Sync *sync = NULL;
    gate = make_sync(attempt, &sync);
    rendering_end(&rendering);
    release->rendered_early = early && (!sync || renderer_named(type)->reads_cluster);
    if (!sync)
        return gate;
    if (release->restart_owed)
        sync_restart(sync);
    if (sync_is_recorded(sync))
        release_note_same_render(release);
    replace_next(release, sync);
    return gate;
}

static void note_outcome(Release *release, const json_t *object, const Gate *gate,
                         const ReleaseSettings *settings)
{
    /* After a restart nothing says which commit broke it, so the present one is blamed. */
    bool rendered_before =
        release->current || release->next || json_str(object, "status.appliedRevision");
    free(TAKE(release->render_failure));
    if (gate->answer == GATE_GO) {
        release->render_failures = 0;
        free(TAKE(release->broken_by));
        return;
    }
    if (rendered_before && !release->broken_by && !str_eq(gate->reason, REASON_SOURCE_FAILED))
        str_assign(&release->broken_by, release->revision_id);
    release->standing.applied = false;
    release->render_failure = NEW(Gate);
    *release->render_failure = *gate;
    release->render_failure->look_again =
        clock_now() + backoff_delay(++release->render_failures, SECOND, settings->interval);
    replace_next(release, NULL);
}

static Gate try_render(Release *release, const json_t *object, const ReleaseSettings *settings,
                       bool forced)
{
    /* object is as old as this reconcile. A later change wakes another. */
    uint64_t changes = release->changes;
    bool current = json_int(object, "metadata.generation", 0) == release->generation;
    Gate gate = source_gate(release, object);
    if (gate.answer == GATE_WAIT) {
        /* A source that answers with no news wakes only those that are out of date. */
        if (!release_is_out_of_date(release))
            release_note_change(release);
        return gate;
    }
    release->source_failed = gate.answer == GATE_STOP;
    Attempt attempt = {.release = release,
                       .object = object,
                       .settings = settings,
                       .requested = release->request_open};
    AUTO_FREE char *request = xstrdup(release->request);
    release->request_open = release->must_render = false;
    if (gate.answer == GATE_GO)
        gate = render_if_changed(&attempt, forced || attempt.requested || release->render_failure);
    remote_free(&attempt.remote);
    revision_free(&attempt.revision);
    json_decref(attempt.values);
    redactor_free(&attempt.secrets);
    if (gate.answer == GATE_WAIT) {
        release->request_open |= attempt.requested;
        release->must_render = true;
        if (!release_is_out_of_date(release))
            release_note_change(release);
        return gate;
    }
    if (attempt.requested)
        str_assign(&release->request_handled, request);
    note_outcome(release, object, &gate, settings);
    release->values_due = release_reads_values(object) || looks_up(release)
                              ? clock_now() + settings->interval
                              : NEVER;
    if (current)
        settle(release, changes);
    return gate_go();
}

Gate release_render(Release *release, const json_t *object, const ReleaseSettings *settings)
{
    Gate order = release->rendered_early ? peers_cluster_wave_gate(release) : gate_go();
    bool turn_has_come = release->rendered_early && order.answer == GATE_GO;
    Millis due = MIN(release->values_due,
                     release->render_failure ? release->render_failure->look_again : NEVER);
    bool forced = turn_has_come || release_needs_new_render(release);
    Gate gate = gate_go();
    if (release_is_out_of_date(release) || release->must_render || forced || clock_now() >= due)
        gate = try_render(release, object, settings, forced);
    if (gate.answer != GATE_GO)
        return gate;
    gate.look_again = release->values_due;
    if (!release->render_failure)
        return gate;
    /* The kind may come with a Release that is still awaited. */
    if (release->rendered_early && str_contains(release->render_failure->message, "unknown kind") &&
        (order = release_start_gate(release)).answer != GATE_GO)
        return order;
    return *release->render_failure;
}
