/* One step of one of a Release's syncs, and what the controller lets it do. */
#include "control/cluster/cluster.h"
#include "control/fleet/fleet.h"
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

static Gate time_gate(const Release *release, bool begins)
{
    Gate gate = release_pause_gate(release->pass);
    return gate.answer == GATE_GO ? release_window_gate(release->pass, begins) : gate;
}

/* The place in its stage comes last, as asking for it takes it. */
static Gate permit_newest(Release *release)
{
    Gate gate = release_start_gate(release);
    if (gate.answer == GATE_GO)
        gate = fleet_stage_gate(release);
    if (gate.answer == GATE_GO)
        gate = time_gate(release, true);
    if (gate.answer == GATE_GO && release->rendered_early)
        return gate_wait(REASON_APPLYING, clock_now(),
                         "it is rendered again, as its turn has come");
    if (gate.answer == GATE_GO)
        gate = release_updates_permit(release->pass);
    return gate.answer == GATE_GO ? fleet_take_slot(release) : gate;
}

static Gate permit_begin(Release *release)
{
    if (release->removal) {
        Gate gate = peers_deletion_gate(release);
        return gate.answer == GATE_GO ? time_gate(release, true) : gate;
    }
    bool rolls_back = release->stepping == release->rollback;
    /* An automatic rollback is the end of a sync that began in a window. */
    if (rolls_back && !release->rollback_is_manual)
        return release_pause_gate(release->pass);
    /* Going back waits for no other Release. */
    return rolls_back || release->pinned ? time_gate(release, true) : permit_newest(release);
}

static Gate permit(void *context, SyncAct act)
{
    Release *release = context;
    if (!release->pass)
        return gate_go(); /* a preview */
    if (release->deleting && !release->removal)
        return gate_wait(REASON_DELETING, NEVER, "it is being deleted");
    bool outdated = release->stepping_outdated &&
                    (act == ACT_BEGIN || (release->next_waits && act != ACT_REPAIR));
    /* What it would prune may be back in a revision that cannot be fetched or rendered. */
    bool blind = act == ACT_PRUNE && release->stepping_outdated && !release->next &&
                 !history_ends_in_rollback(release->inventory);
    if (outdated || blind)
        return gate_wait(REASON_SUPERSEDED, NEVER, "a newer revision has replaced this sync");
    switch (act) {
    case ACT_BEGIN:
        return permit_begin(release);
    case ACT_RETRY:
        return time_gate(release, true);
    case ACT_WAVE:
        return release_pause_gate(release->pass);
    case ACT_PRUNE: {
        Gate gate = release_pause_gate(release->pass);
        return gate.answer == GATE_GO ? peers_prune_gate(release) : gate;
    }
    case ACT_REPAIR:
        return release->automatic
                   ? time_gate(release, false)
                   : gate_wait(REASON_DRIFTED, NEVER, "`convoy release sync` corrects that");
    case ACT_PRUNE_LATE:
        return time_gate(release, false);
    case ACT_CONTINUE:
        break;
    }
    return gate_go();
}

static void wake(void *release)
{
    managed_wake(release);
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
    if (release_override(release))
        free(TAKE(release->override));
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
    Millis began_at = clock_steady();
    while (!step->done && !signal_wait(&step->stepped, QUIET_FOR) && !task_cancelled()) {
        Cluster *cluster = cluster_find(release->managed.controller, release->cluster.key);
        if (cluster)
            cluster_note_long_step(cluster, release->connection, clock_steady() - began_at);
        if (!release->has_changed_objects || release->stepping_outdated)
            continue;
        if (release->stepping == release->rollback)
            release_promote(release, &release->rollback);
        else if (release->stepping == release->next)
            release_promote(release, &release->next);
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
    Digest offered = release->pinned ? digest_of_text(release->pinned) : release->inputs;
    policy.allow_mass_prune =
        sync == release->next && *offered.hex && digest_eq(&release->mass_prune_for, &offered);
    policy.skip_hooks =
        sync == release->removal && json_bool(pass->object, "spec.deletionPolicy.skipHooks", false);
    if (release->pinned)
        policy.rollback = ROLLBACK_NEVER;
    release->stepping = sync;
    release->pass = pass;
    AUTO_FREE char *override = xstrdup(release_override(release));
    policy.override = override;
    sync_set_policy(sync, &policy);
    release->has_changed_objects = release->claim_undecided = false;
    LongStep long_step = {.pass = pass};
    Task *reporter = task_start(report_long_step, &long_step);
    bool needed_render = release_needs_new_render(release);
    Gate gate = sync_step(sync);
    if (!needed_render && release_needs_new_render(release))
        managed_wake(&release->managed);
    long_step.done = true;
    signal_notify(&long_step.stepped);
    task_join(reporter);
    sync_rest(sync);
    release->pass = NULL;
    Cluster *cluster = cluster_find(release->managed.controller, release->cluster.key);
    if (cluster &&
        (str_eq(gate.reason, REASON_CLUSTER_ERROR) || str_eq(gate.reason, REASON_APPLY_FAILED)))
        cluster_doubt(cluster);
    /* The owner may be about to drop it, by the same commit. */
    if (release->claim_undecided && str_eq(gate.reason, REASON_OWNED_ELSEWHERE))
        return gate_wait(REASON_WAITING_FOR_RELEASES, gate.look_again,
                         "waits for another Release to render: %s", gate.message);
    return gate;
}
