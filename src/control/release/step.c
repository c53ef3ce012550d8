/* One step of one of a Release's syncs, with the controller as its host. */
#include "control/release/release.h"

#include "api/names.h"
#include "control/cluster/cluster.h"
#include "io/loop.h"

/* A step that is quicker than this is not worth a status of its own. */
#define QUIET_FOR SECOND

static Move beginning_of(const Runs *runs, const Sync *sync)
{
    if (sync == runs->removal)
        return MOVE_DELETE;
    if (sync == runs->rollback)
        return runs->rollback_request ? MOVE_RESTORE : MOVE_FALL_BACK;
    return runs->pinned ? MOVE_RESTORE : MOVE_SYNC;
}

static Gate permit(void *context, SyncAct act)
{
    static const Move moves[] = {
        [ACT_RETRY] = MOVE_RETRY,   [ACT_WAVE] = MOVE_WAVE,   [ACT_CONTINUE] = MOVE_WRITE,
        [ACT_REPAIR] = MOVE_REPAIR, [ACT_PRUNE] = MOVE_PRUNE, [ACT_PRUNE_LATE] = MOVE_LATE_PRUNE};
    const Runs *runs = &((const Release *)context)->runs;
    if (!runs->step)
        return gate_go(); /* a preview */
    return release_ask(runs->step->pass,
                       act == ACT_BEGIN ? beginning_of(runs, runs->step->sync) : moves[act]);
}

static void wake(void *release)
{
    managed_wake(release);
}

static void changed(void *context, const Change *change)
{
    Release *release = context;
    if (release->runs.step)
        release->runs.step->has_changed_objects |=
            change->type != CHANGE_REPAIRED && change->type != CHANGE_KEPT;
    if (change->id && change->type != CHANGE_KEPT && change->type != CHANGE_WARNING)
        readers_tell(release, change->id);
    release_note(release, change);
}

SyncHost release_host(Release *release)
{
    return (SyncHost){release, wake, changed, permit, handover_claim, handover_wanted_by};
}

/* A request is answered only once its sync has begun, so that a restart does not lose it. */
static void promote(const Step *step)
{
    Release *release = step->pass->release;
    Runs *runs = &release->runs;
    bool is_rollback = step->sync == runs->rollback, is_removal = step->sync == runs->removal;
    if (step->sync == runs->current ||
        !(is_removal ? history_last(release->link.inventory)->state == RUN_REMOVING
                     : sync_is_recorded(step->sync)))
        return;
    if (step->request.request && is_rollback)
        str_assign(&release->state.rollback_request, step->request.request);
    else if (step->request.request)
        sync_request_end(&release->state, step->request.request);
    if (is_removal)
        return;
    Sync *old = runs->current;
    runs->current = step->sync;
    *(is_rollback ? &runs->rollback : &runs->next) = NULL;
    if (is_rollback)
        free(TAKE(runs->rollback_request));
    sync_free(old);
}

static void report_long_step(void *context)
{
    Step *step = context;
    Release *release = step->pass->release;
    Millis began_at = clock_steady();
    while (!step->done && !signal_wait(&step->stepped, QUIET_FOR) && !task_cancelled()) {
        Cluster *cluster = cluster_find(release->managed.controller, release->spec.cluster.key);
        if (cluster)
            cluster_note_long_step(cluster, release->link.connection, clock_steady() - began_at);
        if (!step->has_changed_objects || step->newest)
            continue;
        promote(step);
        Gate gate =
            release->runs.removal
                ? gate_wait(REASON_DELETING, NEVER, "its objects are being deleted")
                : gate_wait(history_ends_in_rollback(release->link.inventory) ? REASON_ROLLING_BACK
                                                                              : REASON_APPLYING,
                            NEVER, "revision %s is being applied", sync_revision(step->sync));
        release_publish(step->pass, &gate);
    }
}

static RequestOptions request_for(const Pass *pass, const Sync *sync)
{
    const Release *release = pass->release;
    if (sync == release->runs.current)
        return (RequestOptions){0};
    return sync == release->runs.rollback
               ? request_options(pass->object, release->runs.rollback_request, NULL)
               : pending_request(&release->state, pass->object, sync_revision(sync));
}

Gate release_step(Pass *pass, Sync *sync, const Gate *newest)
{
    Release *release = pass->release;
    Step step = {pass, sync, newest, .request = request_for(pass, sync)};
    /* Copies, as a long step answers the request and writes the status. */
    AUTO_FREE char *request = xstrdup(step.request.request);
    AUTO_FREE char *override = xstrdup(step.request.override);
    AUTO_FREE char *requester = xstrdup(step.request.by);
    SyncPolicy policy = pass->policy;
    policy.requested_by = requester;
    policy.request = step.request.request = request;
    policy.override = step.request.override = override;
    AUTO_FREE char *approver =
        sync == release->runs.next && release_is_approved(release, pass->object)
            ? xstrdup(json_annotation(pass->object, ANNOTATION_APPROVED_BY))
            : NULL;
    policy.approved_by = approver;
    policy.allow_mass_prune = sync == release->runs.next && step.request.allow_mass_prune;
    policy.skip_hooks = json_bool(pass->object,
                                  sync == release->runs.removal ? "spec.deletionPolicy.skipHooks"
                                                                : "spec.syncPolicy.skipHooks",
                                  false);
    policy.rollback = release->runs.pinned ? ROLLBACK_NEVER : policy.rollback;
    policy.paused = release_is_paused(pass);
    sync_set_policy(sync, &policy);

    release->runs.step = &step;
    Task *reporter = task_start(report_long_step, &step);
    bool needed_render = release_needs_new_render(release);
    Gate gate = sync_step(sync);
    if (!needed_render && release_needs_new_render(release))
        managed_wake(&release->managed);
    step.done = true;
    signal_notify(&step.stepped);
    task_join(reporter);
    sync_rest(sync);
    release->runs.step = NULL;
    promote(&step);

    Cluster *cluster = cluster_find(release->managed.controller, release->spec.cluster.key);
    if (cluster && (reason_has(gate.reason, CUT_OFF) || str_eq(gate.reason, REASON_APPLY_FAILED)))
        cluster_doubt(cluster);
    /* The owner may be about to drop it, by the same commit. */
    if (step.claim_undecided && str_eq(gate.reason, REASON_OWNED_ELSEWHERE))
        return gate_wait(REASON_WAITING_FOR_RELEASES, gate.look_again,
                         "waits for another Release to render: %s", gate.message);
    return gate;
}
