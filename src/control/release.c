/* Release: drives the sync engine from a spec, for as long as the object exists. */
#include "control/release.h"

#include "base/log.h"
#include "control/api.h"
#include "control/publish.h"
#include "io/loop.h"

#define DEFAULT_INTERVAL MINUTE
/* A fetch or a step that is quicker than this is not worth a status of its own. */
#define QUIET_FOR SECOND
/* After a start, all sources are listed at once. */
#define QUIET_AT_START (10 * SECOND)

static WaveRule wave_rule_of(const json_t *object)
{
    const json_t *wave = json_at(object, "spec.syncPolicy.waveStrategy");
    WaveRule rule = {.number = (int32_t)json_int(wave, "wave", 0)};
    Err err; /* the schema has checked these */
    if (json_str(wave, "strategy"))
        wave_strategy_parse(json_str(wave, "strategy"), &rule.strategy, &err);
    duration_at(wave, "timeout", NEVER, &rule.timeout, &err);
    return rule;
}

static void release_changed(Tracked *tracked, const json_t *object)
{
    Release *release = (Release *)tracked;
    tracked->controller->ordered_releases -= release->wave.number != 0;
    release->wave = wave_rule_of(object);
    tracked->controller->ordered_releases += release->wave.number != 0;
    if (!release->deleting)
        release->deleting_since = clock_steady();
    release->deleting = !object || json_str(object, "metadata.deletionTimestamp");
    peers_wake_followers(release);
    if (!object)
        return;

    int64_t generation = json_int(object, "metadata.generation", 0);
    if (generation != release->generation) {
        const char *type = json_text(object, "spec.source.type");
        free(release->cluster_key);
        free(release->source_key);
        release->cluster_key = reference_key(object, json_at(object, "spec.clusterRef"));
        release->source_key =
            reference_key(object, json_object_get(json_at(object, "spec.source"), type));
        release->source_kind =
            str_eq(type, "gitRepository") ? &git_repository_ops : &helm_registry_ops;
        release->generation = generation;
        release->ticket = 0;
        release->wants_listing |= generation != json_int(object, "status.observedGeneration", 0);
        release_note_change(release);
    }
    const char *request = json_annotation(object, ANNOTATION_SYNC_REQUESTED);
    if (request && !str_eq(request, release->request) &&
        !str_eq(request, json_str(object, "status.lastHandledSyncAt"))) {
        release->request_open = release->wants_listing = true;
        release_note_change(release);
    }
    str_assign(&release->request, request);
}

Gate release_start_gate(Release *release)
{
    if (release->automatic || digest_eq(&release->permitted, &release->inputs))
        return peers_cluster_wave_gate(release);
    return gate_wait(
        REASON_WAITING_FOR_SYNC, NEVER,
        "revision %s waits for `convoy release sync`, as syncPolicy.automatic is false",
        str_or(release->revision, ""));
}

static Gate permit_begin(Release *release)
{
    Gate gate = release_start_gate(release);
    if (gate.answer == GATE_GO && release->rendered_early)
        return gate_wait(REASON_APPLYING, clock_now(),
                         "it is rendered again, as its turn has come");
    return gate;
}

static Gate permit(void *context, SyncAct act)
{
    Release *release = context;
    if (release->deleting && !release->removal)
        return gate_wait(REASON_DELETING, NEVER, "it is being deleted");
    bool outdated = release->stepping_outdated &&
                    (act == ACT_BEGIN || (release->next_waits && act != ACT_REPAIR));
    if (outdated)
        return gate_wait(REASON_SUPERSEDED, NEVER, "a newer revision has replaced this sync");
    if (act == ACT_PRUNE)
        return peers_prune_gate(release);
    if (act == ACT_BEGIN)
        return release->removal ? peers_deletion_gate(release) : permit_begin(release);
    if (act == ACT_REPAIR && !release->automatic)
        return gate_wait(REASON_DRIFTED, NEVER, "`convoy release sync` corrects that");
    return gate_go();
}

static void wake(void *release)
{
    tracked_wake(release);
}

static void changed(void *context, const Change *change)
{
    Release *release = context;
    release->has_changed_objects |= change->type != CHANGE_REPAIRED && change->type != CHANGE_KEPT;
    release_note(release, change);
}

SyncHost release_host(Release *release)
{
    return (SyncHost){release, wake, changed, permit, peers_claim, peers_wanted_by};
}

static bool read_settings(Release *release, const json_t *object, ReleaseSettings *out, Err *err)
{
    const json_t *policy = json_at(object, "spec.syncPolicy");
    release->automatic = json_bool(policy, "automatic", true);
    out->policy = (SyncPolicy){
        .prune = json_bool(policy, "prune.orphaned", false),
        .prune_namespaces = json_bool(policy, "prune.includeNamespaces", false),
        .prune_crds = json_bool(policy, "prune.includeCRDs", false),
        .create_namespace = json_bool(policy, "createNamespace", true),
        .health = rule_sets_select_built_in(
            release->tracked.controller,
            json_at(object, "spec.healthAssessment.globalRuleSetSelector")),
    };
    bool ok =
        duration_at(object, "spec.healthAssessment.deadline", NEVER, &out->health_deadline, err) &&
        duration_at(object, "spec.syncPolicy.interval", DEFAULT_INTERVAL, &out->interval, err);
    out->health_deadline = out->health_deadline ?: NEVER;
    out->interval = MAX(out->interval, SECOND);
    return ok;
}

typedef struct {
    Release *release;
    json_t *object;
    const ReleaseSettings *settings;
    Signal stepped;
    bool done;
} Pass;

/* Once `next` has begun it is the one that is deployed. */
static void promote_next(Release *release)
{
    if (!release->next || !sync_is_recorded(release->next))
        return;
    Sync *old = release->current;
    release->current = TAKE(release->next);
    release->restart_owed = release->rerender_owed = release->rendered_early = false;
    sync_free(old);
}

static void report_long_step(void *context)
{
    Pass *pass = context;
    Release *release = pass->release;
    while (!pass->done && !signal_wait(&pass->stepped, QUIET_FOR) && !task_cancelled()) {
        if (!release->has_changed_objects || release->stepping_outdated)
            continue;
        promote_next(release);
        Gate gate = release->removal
                        ? gate_wait(REASON_DELETING, NEVER, "its objects are being deleted")
                        : gate_wait(REASON_APPLYING, NEVER, "revision %s is being applied",
                                    str_or(release->revision, ""));
        release_publish(release, pass->object, pass->settings, &gate);
    }
}

static Gate step(Pass *pass, Sync *sync)
{
    if (sync != pass->release->removal)
        sync_set_policy(sync, &pass->settings->policy);
    pass->done = pass->release->has_changed_objects = pass->release->claim_undecided = false;
    Task *reporter = task_start(report_long_step, pass);
    Gate gate = sync_step(sync);
    pass->done = true;
    signal_notify(&pass->stepped);
    task_join(reporter);
    /* The owner may be about to drop it, by the same commit. */
    if (pass->release->claim_undecided && str_eq(gate.reason, REASON_OWNED_ELSEWHERE))
        return gate_wait(REASON_WAITING_FOR_RELEASES, gate.look_again,
                         "waits for another Release to render: %s", gate.message);
    return gate;
}

/* After a restart, what was deployed is looked after even if nothing newer can be had. */
static void resume_stored(Pass *pass)
{
    Release *release = pass->release;
    AUTO_BUNDLE Bundle bundle = {0};
    SyncHost host = release_host(release);
    Err err;
    release->stored_tried = bundle_load_stored(release->inventory, &bundle, &err);
    if (release->stored_tried && bundle.revision) {
        release->current =
            sync_new(release->inventory, &bundle, &pass->settings->policy, &host, &err);
        release->stored_tried = release->current || err.kind == ERR_INPUT;
    }
}

/* newest says why there is no newer render, or is Go. */
static Gate drive(Pass *pass, Gate newest)
{
    Release *release = pass->release;
    Gate gate = newest;
    release->stepping_outdated = false;
    if (gate.answer == GATE_GO && (release->next || release->current)) {
        gate = step(pass, release->next ? release->next : release->current);
        gate.look_again = MIN(gate.look_again, newest.look_again);
        promote_next(release);
        if (!release->next)
            return gate;
    }
    if (!release->current && !release->stored_tried)
        resume_stored(pass);
    if (release->current) {
        release->stepping_outdated = true;
        release->next_waits = release->automatic && gate.answer == GATE_WAIT;
        Millis look_again = step(pass, release->current).look_again;
        gate.look_again = MIN(gate.look_again, look_again);
    }
    return gate;
}

static Millis retry_soon(const Err *err)
{
    if (err->kind != ERR_CANCELLED)
        log_warn("%s", err->text);
    return clock_now() + SECOND;
}

static void drop_syncs(Release *release)
{
    sync_free(TAKE(release->next));
    sync_free(TAKE(release->current));
}

static Millis finalize(Pass *pass)
{
    Release *release = pass->release;
    Gate gate = gate_go();
    Err err;
    release->stepping_outdated = false;
    if (release->removed || !object_has_finalizer(pass->object)) {
        /* Without the finalizer it has deployed nothing, or a person has let go of it. */
    } else if (json_bool(pass->object, "spec.deletionPolicy.keepWorkloads", false)) {
        if (!inventory_forget(release->inventory, &err))
            gate = gate_wait(REASON_CLUSTER_ERROR, clock_now() + 5 * SECOND, "%s", err.text);
    } else {
        SyncHost host = release_host(release);
        if (!release->removal)
            release->removal = sync_new_removal(release->inventory, &pass->settings->policy, &host);
        gate = step(pass, release->removal);
    }
    drop_syncs(release);
    release_flush_notes(release, pass->object);
    if (gate.answer != GATE_GO)
        return release_publish(release, pass->object, pass->settings, &gate);
    release->removed = true;
    peers_wake_followers(release);
    log_info("Release %s is deleted", release->tracked.key);
    return tracked_set_finalizer(&release->tracked, pass->object, false, &err) ? NEVER
                                                                               : retry_soon(&err);
}

/* The time until which a wait for the source is kept quiet, or 0. */
static Millis quiet_until(const Release *release, const json_t *object, const Gate *gate)
{
    bool restarted = !release->current && !release->stored_tried && !release->request_open &&
                     json_int(object, "status.observedGeneration", 0) == release->generation;
    Millis left = release->changed_at + (restarted ? QUIET_AT_START : QUIET_FOR) - clock_steady();
    return str_eq(gate->reason, REASON_WAITING_FOR_SOURCE) && left > 0 ? clock_now() + left : 0;
}

static Millis release_reconcile(Tracked *tracked, json_t *object)
{
    Release *release = (Release *)tracked;
    Controller *controller = tracked->controller;
    if (!release->inventory)
        release->inventory =
            inventory_open(controller->target, json_text(object, "metadata.namespace"),
                           json_text(object, "metadata.name"));
    ReleaseSettings settings = {0};
    Pass pass = {.release = release, .object = object, .settings = &settings};
    Err err;
    bool valid = read_settings(release, object, &settings, &err);
    if (release->deleting)
        return finalize(&pass);

    Gate gate = valid ? gate_go() : gate_stop(REASON_INVALID, "%s", err.text);
    if (!map_get(&controller->clusters->objects, release->cluster_key))
        gate = gate_wait(REASON_WAITING_FOR_CLUSTER, NEVER,
                         "spec.clusterRef: Cluster %s does not exist", release->cluster_key);
    if (gate.answer != GATE_GO) {
        release_give_up_render(release);
        return release_publish(release, object, &settings, &gate);
    }
    gate = release_render(release, object, &settings);
    Millis quiet = quiet_until(release, object, &gate);
    if (quiet)
        return quiet;
    if (!tracked_set_finalizer(tracked, object, true, &err))
        return retry_soon(&err);
    gate = drive(&pass, gate);
    const Source *source = release_source(release);
    release->source_was_down = source && source->failure;
    Millis look_again = release_publish(release, object, &settings, &gate);
    release_flush_notes(release, object);
    return look_again;
}

static void release_clear(Tracked *tracked)
{
    Release *release = (Release *)tracked;
    peers_wake_followers(release);
    drop_syncs(release);
    sync_free(release->removal);
    inventory_close(release->inventory);
    char *texts[] = {release->cluster_key,     release->source_key,      release->request,
                     release->request_handled, release->revision,        release->revision_id,
                     release->broken_by,       release->standing.trouble};
    for (size_t i = 0; i < COUNT(texts); i++)
        free(texts[i]);
    free(release->render_failure);
    json_decref(release->notes);
}

const KindOps release_ops = {&resource_releases, sizeof(Release),   KUBE_WINDOW,
                             release_changed,    release_reconcile, release_clear};
