/* Gathers the facts for a decision, and does what its answer calls for. */
#include "control/release/release.h"

#include "api/names.h"
#include "control/cluster/cluster.h"
#include "control/release/dependencies.h"
#include "control/runtime/tenants.h"
#include "io/loop.h"
#include "io/zones.h"

static ObjectRef ref_to(const Managed *object)
{
    return (ObjectRef){object->reconciler->ops->resource->kind, object->key};
}

const json_t *release_content_schedule(const Pass *pass)
{
    /* A pin, a rollback or a broken commit does not bring back an old schedule. */
    const json_t *schedule =
        pass->release->render.schedule ?: json_at(pass->object, "status.contentSchedule");
    return json_is_null(schedule) ? NULL : schedule;
}

static void observe_references(const Pass *pass, const Cluster *cluster, ReleaseFacts *facts)
{
    const Release *release = pass->release;
    const Managed *source = (const Managed *)release_source(release);
    bool cluster_denies = cluster && !reference_is_allowed(&cluster->managed, facts->namespace);
    if (cluster_denies || (source && !reference_is_allowed(source, facts->namespace))) {
        facts->denied_by = ref_to(cluster_denies ? &cluster->managed : source);
        facts->denied_field = cluster_denies ? "spec.clusterRef" : "spec.source";
    }
    /* What it deployed in the controller's own cluster can be deleted without the Cluster. */
    facts->cluster_missing =
        !cluster && !(facts->deleting &&
                      release->link.connection == own_connection(release->managed.controller) &&
                      !inventory_is_elsewhere(release->link.inventory));
    facts->cluster_trouble = cluster && !cluster->reachable ? str_or(cluster->trouble, "") : NULL;
}

static void observe_deletion(const Pass *pass, const Cluster *cluster, ReleaseFacts *facts)
{
    const json_t *policy = json_at(pass->object, "spec.deletionPolicy");
    facts->has_finalizer = object_has_finalizer(pass->object);
    facts->keeps_workloads = json_bool(policy, "keepWorkloads", false) ||
                             (cluster && cluster->keeps_workloads) ||
                             inventory_is_disowned(pass->release->link.inventory);
    facts->abandons_unreachable =
        !json_bool(policy, "blockOnClusterUnreachable", true) || (cluster && cluster->abandons);
    time_parse(json_text(pass->object, "metadata.deletionTimestamp"), &facts->deleted_at);
    facts->deleted_at += SECOND; /* it is in whole seconds */
}

static void observe_time(const Pass *pass, const Cluster *cluster, ReleaseFacts *facts)
{
    const Release *release = pass->release;
    if (release->spec.paused) {
        facts->paused_by = ref_to(&release->managed);
        facts->pause_reason = json_annotation(pass->object, ANNOTATION_PAUSE_REASON);
    } else if (cluster && cluster->paused) {
        facts->paused_by = ref_to(&cluster->managed);
        facts->pause_reason = cluster->pause_reason;
    }
    facts->schedules =
        (Schedules){json_at(pass->object, "spec.schedule"), release_content_schedule(pass),
                    cluster ? cluster->schedule : NULL, zone_load};
}

static ReleaseFacts observe(const Pass *pass, Move move)
{
    const Release *release = pass->release;
    const Step *step = release->runs.step;
    const json_t *object = pass->object;
    const Cluster *cluster = cluster_find(release->managed.controller, release->spec.cluster.key);
    ReleaseFacts facts = {
        .move = move,
        .namespace = json_text(object, "metadata.namespace"),
        .invalid = pass->invalid,
        .cluster = release->spec.cluster.key,
        .spec = json_at(object, "spec"),
        .pinned = json_at(object, "pin") != NULL,
        .spec_is_stale = json_int(object, "metadata.generation", 0) != release->spec.generation,
        .deleting = release->managed.deleting,
        .is_removal = release->runs.removal != NULL,
        .revision = release->render.revision,
        .approved = pending_request(&release->state, object, NULL).approved,
        .rendered_early = release->runs.next &&
                          (release->render.timing != RENDER_FINAL ||
                           release->freshness.changes_seen < release->freshness.values_changed_at),
        .newest = step ? step->newest : NULL,
        .newest_is_rendered = release->runs.next != NULL,
        .rolled_back = history_ends_in_rollback(release->link.inventory),
        .timeout = pass->policy.timeout,
        .ignores_window = step && step->request.override,
        .wave = release->spec.wave,
        .stage_approved = release_is_approved(release, object),
        .tries_again = member_tries_again(&release->state),
        .waiting_since = release->state.candidate.waiting_since};
    if (move & (MOVE_RECONCILE | MOVE_FINALIZE))
        observe_references(pass, cluster, &facts);
    if (facts.deleting)
        observe_deletion(pass, cluster, &facts);
    if (move == MOVE_SYNC)
        release_updates_observe(pass, &facts);
    observe_time(pass, cluster, &facts);
    releases_of(release)->fleets.observe(release, &facts);
    peers_observe(release, &facts);
    return facts;
}

void pass_note_wait(Pass *pass, const char *reason, ObjectRef awaited, Millis until)
{
    if (str_eq(awaited.kind, resource_releases.kind) &&
        str_eq(awaited.key, pass->release->managed.key))
        awaited = (ObjectRef){0};
    pass->waits = pass->waits ?: json_object();
    /* The newest render is asked about first, and its answer is the one that is shown. */
    if (!json_object_get(pass->waits, reason))
        status_set_waiting(json_ensure(pass->waits, reason), awaited.kind, awaited.key, until);
}

static void subscribe(Pass *pass, const Decision *decision)
{
    const Gate *gate = &decision->gate;
    const Release *release = pass->release;
    if (gate->answer == GATE_GO)
        return;
    pass_note_wait(pass, gate->reason, decision->awaited,
                   str_eq(gate->reason, REASON_WAITING_FOR_WINDOW) ? gate->look_again : NEVER);
    if (str_eq(decision->awaited.kind, resource_releases.kind) &&
        !reason_is_about(gate->reason, TOPIC_TIME))
        summary_follow(map_get(&release->managed.reconciler->objects, decision->awaited.key),
                       release);
    if (str_eq(decision->awaited.kind, resource_update_streams.kind))
        update_stream_refresh(
            update_stream_find(release->managed.controller, decision->awaited.key));
}

ReleasePhase release_find_phase(Pass *pass, Gate *why)
{
    ReleaseFacts facts =
        observe(pass, pass->release->managed.deleting ? MOVE_FINALIZE : MOVE_RECONCILE);
    pass->barred = str_eq(facts.denied_by.kind, resource_clusters.kind);
    Decision decision;
    ReleasePhase phase = release_phase(&facts, clock_now(), &decision);
    subscribe(pass, &decision);
    *why = decision.gate;
    return phase;
}

Gate release_ask(Pass *pass, Move move)
{
    Release *release = pass->release;
    ReleaseFacts facts = observe(pass, move);
    CLEANUP(dependency_view_clear) DependencyView dependencies = {0};
    dependencies_observe(release, &facts, &dependencies);
    Millis now = clock_now();
    Decision decision = release_decide(&facts, now);
    free((Predecessor *)TAKE(facts.predecessors));
    dependencies_subscribe(release, &dependencies);
    subscribe(pass, &decision);
    if (move != MOVE_SYNC || facts.newest)
        return decision.gate;
    candidate_note_wait(&release->state.candidate, &facts, &decision.gate, now);
    releases_of(release)->fleets.subscribe(release, &decision.gate);
    if (reason_is_about(decision.gate.reason, TOPIC_STAGE))
        decision.gate.look_again = NEVER; /* one timer of the Fleet's serves all */
    if (decision.gate.answer == GATE_GO && facts.fleet.rollout.stages)
        summary_take_slot(release);
    return decision.gate;
}

bool release_is_paused(const Pass *pass)
{
    return observe(pass, MOVE_WAVE).paused_by.key;
}
