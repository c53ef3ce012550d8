/* One step of one of a Release's syncs, and what the controller lets it do. */
#include "control/release.h"

#include "io/loop.h"
#include "sync/history.h"

/* A step that is quicker than this is not worth a status of its own. */
#define QUIET_FOR SECOND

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

bool release_promote(Release *release, Sync **slot)
{
    if (!*slot || !sync_is_recorded(*slot))
        return false;
    Sync *old = release->current;
    release->current = TAKE(*slot);
    if (slot == &release->rollback)
        release_answer_rollback(release);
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
        release_promote(release, release->stepping == release->rollback ? &release->rollback
                                                                        : &release->next);
        Gate gate =
            release->removal
                ? gate_wait(REASON_DELETING, NEVER, "its objects are being deleted")
                : gate_wait(history_ends_in_rollback(release->inventory) ? REASON_ROLLING_BACK
                                                                         : REASON_APPLYING,
                            NEVER, "revision %s is being applied",
                            sync_revision(release->stepping));
        release_publish(release, step->pass->object, step->pass->settings, &gate);
    }
}

Gate release_step(const Pass *pass, Sync *sync)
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
