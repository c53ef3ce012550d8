/* Steps a Release's syncs: the newest render, the one that is deployed, a rollback or a removal. */
#include "control/release.h"

#include "control/api.h"
#include "control/publish.h"
#include "io/loop.h"

/* A step that is quicker than this is not worth a status of its own. */
#define QUIET_FOR SECOND
#define RETRY_AFTER (5 * SECOND)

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
    if (release->removal)
        return peers_deletion_gate(release);
    /* Going back waits for nobody. */
    if (release->pinned || release->stepping == release->rollback)
        return gate_go();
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
        return permit_begin(release);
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

/* Once it has begun, it is the one that is deployed. */
static bool promote(Release *release, Sync **slot)
{
    if (!*slot || !sync_is_recorded(*slot))
        return false;
    Sync *old = release->current;
    release->current = TAKE(*slot);
    release->current_is_rollback = slot == &release->rollback;
    if (slot == &release->next)
        release->restart_owed = release->rerender_owed = release->rendered_early = false;
    sync_free(old);
    return true;
}

typedef struct {
    const Pass *pass;
    Signal stepped;
    bool done;
} LongStep;

static void report_long_step(void *context)
{
    LongStep *step = context;
    Release *release = step->pass->release;
    while (!step->done && !signal_wait(&step->stepped, QUIET_FOR) && !task_cancelled()) {
        if (!release->has_changed_objects || release->stepping_outdated)
            continue;
        promote(release,
                release->stepping == release->rollback ? &release->rollback : &release->next);
        Gate gate =
            release->removal
                ? gate_wait(REASON_DELETING, NEVER, "its objects are being deleted")
                : gate_wait(release->current_is_rollback ? REASON_ROLLING_BACK : REASON_APPLYING,
                            NEVER, "revision %s is being applied",
                            sync_revision(release->stepping));
        release_publish(release, step->pass->object, step->pass->settings, &gate);
    }
}

static Gate step(const Pass *pass, Sync *sync)
{
    Release *release = pass->release;
    SyncPolicy policy = pass->settings->policy;
    policy.allow_mass_prune = sync == release->next && *release->inputs.hex &&
                              digest_eq(&release->mass_prune_for, &release->inputs);
    policy.skip_hooks =
        sync == release->removal && json_bool(pass->object, "spec.deletionPolicy.skipHooks", false);
    if (release->pinned)
        policy.rollback = ROLLBACK_NEVER;
    sync_set_policy(sync, &policy);
    release->has_changed_objects = release->claim_undecided = false;
    release->stepping = sync;
    LongStep long_step = {.pass = pass};
    Task *reporter = task_start(report_long_step, &long_step);
    Gate gate = sync_step(sync);
    long_step.done = true;
    signal_notify(&long_step.stepped);
    task_join(reporter);
    /* The owner may be about to drop it, by the same commit. */
    if (release->claim_undecided && str_eq(gate.reason, REASON_OWNED_ELSEWHERE))
        return gate_wait(REASON_WAITING_FOR_RELEASES, gate.look_again,
                         "waits for another Release to render: %s", gate.message);
    return gate;
}

static Sync *stored_sync(const Pass *pass, StoredUse use, const char *ref, Err *err)
{
    SyncHost host = release_host(pass->release);
    return sync_new_stored(pass->release->inventory, use, ref, &pass->settings->policy, &host, err);
}

Gate release_pin(const Pass *pass)
{
    Release *release = pass->release;
    const char *ref = json_text(pass->object, "pin.renderRef");
    bool requested = release->request_open;
    if (release_is_out_of_date(release))
        release_give_up_render(release);
    if (str_eq(release->pinned, ref) && !requested && (release->next || release->current))
        return gate_go();
    release->request_open = false;
    if (requested)
        str_assign(&release->request_handled, release->request);
    free(TAKE(release->render_failure));
    sync_free(TAKE(release->next));
    sync_free(TAKE(release->rollback));
    Err err;
    release->next = stored_sync(pass, STORED_PIN, ref, &err);
    str_assign(&release->pinned, release->next ? ref : "");
    if (!release->next) {
        Gate gate = gate_stop(err.kind == ERR_INPUT ? REASON_INVALID : REASON_CLUSTER_ERROR,
                              "pin.renderRef: %s", err.text);
        gate.look_again = err.kind == ERR_INPUT ? NEVER : clock_now() + RETRY_AFTER;
        return gate;
    }
    if (requested)
        sync_restart(release->next);
    str_assign(&release->revision, sync_revision(release->next));
    return gate_go();
}

/* True if a person has just asked for one. */
static bool take_rollback_request(const Pass *pass, Millis *look_again)
{
    Release *release = pass->release;
    const char *request = json_annotation(pass->object, ANNOTATION_ROLLBACK_REQUESTED);
    const char *handled =
        str_or(release->rollback_handled, json_str(pass->object, "status.lastHandledRollbackAt"));
    if (!request || str_eq(request, handled))
        return false;
    sync_free(TAKE(release->rollback));
    Err err;
    if (release->pinned)
        err_input(&err, "it is pinned; unpin it first");
    else
        release->rollback = stored_sync(
            pass, STORED_ROLLBACK, json_annotation(pass->object, ANNOTATION_ROLLBACK_TO), &err);
    if (!release->rollback && err.kind != ERR_INPUT) {
        *look_again = MIN(*look_again, clock_now() + RETRY_AFTER);
        return false;
    }
    str_assign(&release->rollback_handled, request);
    if (!release->rollback)
        tracked_event(&release->tracked, pass->object, true, "RollbackRefused", err.text);
    return release->rollback != NULL;
}

static Gate step_rollback(const Pass *pass)
{
    Release *release = pass->release;
    release->stepping_outdated = false;
    Gate gate = step(pass, release->rollback);
    promote(release, &release->rollback);
    return gate;
}

static Gate roll_back_if_failed(const Pass *pass, Gate gate)
{
    Release *release = pass->release;
    if (!sync_wants_rollback(release->current))
        return gate;
    Err err;
    release->rollback = stored_sync(pass, STORED_ROLLBACK, NULL, &err);
    if (release->rollback) {
        /* The status goes straight on to the rollback. */
        tracked_event(&release->tracked, pass->object, true, gate.reason, gate.message);
        return step_rollback(pass);
    }
    message_format(gate.message, "%s; it cannot be rolled back: %s", gate.message, err.text);
    gate.look_again =
        clock_now() + (err.kind == ERR_INPUT ? pass->settings->interval : RETRY_AFTER);
    return gate;
}

/* After a restart, what was deployed is looked after even if nothing newer can be had. */
static void resume_stored(const Pass *pass)
{
    Release *release = pass->release;
    Err err;
    release->current = stored_sync(pass, STORED_RESUME, NULL, &err);
    release->stored_tried = release->current || err.kind == ERR_INPUT;
}

/* Looks after what is deployed while newest, which is not Go, holds something newer back. */
static Gate step_deployed(const Pass *pass, Gate newest)
{
    Release *release = pass->release;
    if (!release->current && !release->stored_tried && !release->rollback)
        resume_stored(pass);
    if (!release->current && !release->rollback)
        return newest;
    release->stepping_outdated = true;
    release->next_waits = release->automatic && newest.answer == GATE_WAIT &&
                          !release->current_is_rollback &&
                          !str_eq(newest.reason, REASON_WAITING_FOR_SOURCE);
    Gate deployed = release->rollback ? step_rollback(pass)
                                      : roll_back_if_failed(pass, step(pass, release->current));
    bool going_back =
        str_eq(deployed.reason, REASON_ROLLING_BACK) || str_eq(deployed.reason, REASON_ROLLED_BACK);
    bool no_source = str_eq(newest.reason, REASON_WAITING_FOR_SOURCE) ||
                     str_eq(newest.reason, REASON_SOURCE_FAILED);
    bool says_more = str_eq(newest.reason, REASON_ROLLED_BACK) ? deployed.answer != GATE_GO
                                                               : going_back && no_source;
    Gate gate = says_more ? deployed : newest;
    gate.look_again = MIN(newest.look_again, deployed.look_again);
    return gate;
}

Gate release_drive(const Pass *pass, Gate newest)
{
    Release *release = pass->release;
    bool asked_back = take_rollback_request(pass, &newest.look_again);
    release->stepping_outdated = false;
    if (newest.answer != GATE_GO || !(release->next || release->current))
        return step_deployed(pass, newest);

    Gate gate;
    if (release->next) {
        gate = step(pass, release->next);
        if (promote(release, &release->next)) {
            /* A person may ask for a rollback in the pass that finds the deployed render again. */
            if (!asked_back)
                sync_free(TAKE(release->rollback));
            gate = release->rollback ? step_rollback(pass) : roll_back_if_failed(pass, gate);
        } else {
            gate = step_deployed(pass, gate);
        }
    } else if (release->rollback) {
        gate = step_rollback(pass);
    } else {
        gate = roll_back_if_failed(pass, step(pass, release->current));
    }
    gate.look_again = MIN(gate.look_again, newest.look_again);
    return gate;
}

Gate release_remove(const Pass *pass)
{
    Release *release = pass->release;
    release->stepping_outdated = false;
    /* An edit or a request is the way to try a failed hook again. */
    if (release->removal && release->removal_changes != release->changes)
        sync_free(TAKE(release->removal));
    if (!release->removal) {
        SyncHost host = release_host(release);
        AUTO_JSON json_t *none = json_object();
        release->removal =
            sync_new_removal(release->inventory, json_at(pass->object, "lifecycle") ?: none,
                             &pass->settings->policy, &host);
        if (release->removal_changes)
            sync_restart(release->removal);
        release->removal_changes = release->changes;
    }
    return step(pass, release->removal);
}
