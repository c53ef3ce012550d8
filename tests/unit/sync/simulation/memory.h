/* What the controller loses when it stops, and the facts that it gathers from that and from the
 * scene. Stands in for observe.c, peers.c and summary.c of src/control/release, and for
 * src/control/fleet/rollout.c. */
#pragma once

#include "gate/fleet.h"
#include "sync/simulation/engine.h"

typedef struct {
    bool opened;
    ReleaseState state;

    bool up_to_date;
    Digest inputs, fingerprinted;
    const char *render_failure;

    Sync current, next, rollback;
    int pinned;
    TimeText rollback_request; /* that `rollback` was made for */

    bool applied, healthy;
    Millis applied_at;
    Membership membership;

    Millis look_again;
} Release;

static struct {
    Release releases[MOST_APPS];
    bool fleet_has_plan;
    bool has_changed; /* something that another reconcile may act on */
} memory;

/* The state as it was last published. It is turned into a status when that is next read, as one
 * for each reconcile would take most of the time. */
static struct {
    bool is_due;
    ReleaseState state;
    TimeText sync_request, rollback_request;
} published[MOST_APPS];

static Release *release_of(const App *app)
{
    return &memory.releases[app->index];
}

static void release_note_change(const App *app)
{
    Release *release = release_of(app);
    release->up_to_date = false;
    release->fingerprinted = (Digest){""};
    if (member_doubt(&release->state))
        release->membership = release->state.membership;
}

static const Zone *no_zone(const char *name, Err *err)
{
    err_input(err, "the scene has no time zone %s", name);
    return NULL;
}

static MemberState counted_as(const App *app)
{
    const Release *release = release_of(app);
    return app->deleting ? MEMBER_PENDING
                         : member_counts_as(release->membership.state,
                                            release->applied && release->up_to_date, true);
}

/* What the facts borrow. */
typedef struct {
    Stage stages[2];
    MemberState asker;
    Predecessor base;
    DependencyFacts dependency;
} Peers;

static Millis soak_of(const App *app)
{
    return !memory.fleet_has_plan ? NEVER : app->index < CANARIES ? SOAK : 0;
}

static void observe_fleet(const App *app, Peers *peers, ReleaseFacts *facts)
{
    facts->fleet = (FleetView){"fleet", .gone = scene.fleet_gone, .soak = soak_of(app),
                               .planned = memory.fleet_has_plan && !scene.fleet_deleting &&
                                          release_of(app)->up_to_date};
    if (scene.fleet_paused && !scene.fleet_gone && !facts->paused_by.key)
        facts->paused_by = (ObjectRef){"Fleet", "fleet"};
    if (facts->move != MOVE_SYNC || !facts->fleet.planned)
        return;
    peers->stages[0] = (Stage){"canary", .soak = SOAK};
    peers->stages[1] = (Stage){"prod", .max_concurrent = 1};
    EACH_APP (member)
        stage_count(&peers->stages[member->index >= CANARIES], counted_as(member),
                    release_of(member)->membership.healthy_since);
    peers->asker = counted_as(app);
    facts->fleet.rollout =
        (Rollout){"fleet", peers->stages, 2, scene.setup.max_failures, .asker = &peers->asker};
    facts->fleet.stage = app->index >= CANARIES;
}

static void observe_waves(const App *app, Peers *peers, ReleaseFacts *facts)
{
    const App *base = &scene.apps[BASE], *web = &scene.apps[WEB];
    if (app == base && !web->gone) {
        facts->successor = web->name;
        facts->successor_deleting = web->deleting;
    }
    if (app != web)
        return;
    const Release *lower = release_of(base);
    facts->wave = (WaveRule){1, WAIT_FOR_HEALTHY_WITH_TIMEOUT, WAVE_LIMIT};
    peers->base =
        (Predecessor){base->name, .applied = lower->applied && lower->up_to_date, .assessed = true,
                      .healthy = lower->healthy, .applied_at = lower->applied_at};
    facts->predecessors = &peers->base;
    facts->predecessor_count = !base->deleting;
}

static void observe_dependency(const App *app, Peers *peers, ReleaseFacts *facts)
{
    const App *base = &scene.apps[BASE], *web = &scene.apps[WEB];
    if (app == base && !web->gone) {
        facts->dependent = web->name;
        facts->dependent_deleting = web->deleting;
    }
    const Release *needed = release_of(base);
    bool ready = !base->deleting && needed->applied && needed->up_to_date && needed->healthy;
    peers->dependency.state = ready ? DEPENDENCY_READY : DEPENDENCY_NOT_READY;
    peers->dependency.key = base->name;
    peers->dependency.through = NULL;
    *peers->dependency.detail = '\0';
    facts->dependency = app == web ? &peers->dependency : NULL;
}

/* step is NULL outside one. */
static ReleaseFacts observe(const App *app, const Step *step, Move move, Peers *peers)
{
    const Release *release = release_of(app);
    ReleaseFacts facts = {.move = move,
                          .cluster = "cluster",
                          .cluster_trouble = app->site->down ? "it does not answer" : NULL,
                          .spec = app->manual ? json_at(app->object, "spec") : NULL,
                          .pinned = app->pin,
                          .deleting = app->deleting,
                          .has_finalizer = true,
                          .is_removal = step && step->beginning == MOVE_DELETE,
                          .deleted_at = app->deleted_at,
                          .approved = pending_request(&release->state, app->object, NULL).approved,
                          .newest = step ? step->newest : NULL,
                          .newest_is_rendered = release->next.files,
                          .rolled_back = app->record.run.kind == RUN_ROLLBACK,
                          .schedules = {.cluster = app->site->schedule, .zones = no_zone},
                          .timeout = SYNC_TIMEOUT,
                          .ignores_window = step && step->policy.override,
                          .tries_again = member_tries_again(&release->state),
                          .waiting_since = release->state.candidate.waiting_since};
    if (app->paused || app->site->paused)
        facts.paused_by = (ObjectRef){app->paused ? "Release" : "Cluster", app->name};
    (scene.setup.has_fleet ? observe_fleet
     : scene.setup.depends ? observe_dependency
                           : observe_waves)(app, peers, &facts);
    return facts;
}

static Gate permit(const Step *step, Move move)
{
    Release *release = release_of(step->app);
    Peers peers;
    ReleaseFacts facts = observe(step->app, step, move, &peers);
    Gate gate = release_decide(&facts, scene.now).gate;
    if (move != MOVE_SYNC || facts.newest)
        return gate;
    candidate_note_wait(&release->state.candidate, &facts, &gate, scene.now);
    if (gate.answer == GATE_GO && facts.fleet.rollout.stages)
        member_take_slot(&release->state);
    return gate;
}

static void summary_update(const App *app, const Gate *gate)
{
    Release *release = release_of(app);
    const Run *last = &app->record.run;
    bool deployed = release->current.files, applied = gate->answer == GATE_GO;
    Pods pods = deployed && !app->site->down ? pods_of_sync(app, &release->current) : PODS_STARTING;
    memory.has_changed |= applied != release->applied || (pods == PODS_READY) != release->healthy;
    release->applied = applied;
    release->healthy = pods == PODS_READY;
    if (deployed)
        release->applied_at = last->applied_at;
    member_decide(&release->state,
                  &(MemberFacts){.gate = gate,
                                 .in_fleet = scene.setup.has_fleet,
                                 .pinned = app->pin,
                                 .deployed = deployed,
                                 .has_begun = deployed && !release->next.files,
                                 .assessed = true,
                                 .healthy = pods == PODS_READY,
                                 .unhealthy = pods == PODS_CRASHING,
                                 .soak = soak_of(app),
                                 .sync = last->number,
                                 .render = last->id,
                                 .sync_failed = last->state == RUN_FAILED,
                                 .rolled_back = last->kind == RUN_ROLLBACK,
                                 .applied_at = last->applied_at,
                                 .healthy_at = last->healthy_at},
                  scene.now);
    const Membership *fresh = &release->state.membership;
    memory.has_changed |= fresh->state != release->membership.state ||
                          fresh->healthy_since != release->membership.healthy_since;
    release->membership = *fresh;
}

static char *copy_request(TimeText *to, const char *request)
{
    return request ? memcpy(to->text, request, strlen(request) + 1) : NULL;
}

static void publish_state(const App *app, const ReleaseState *state)
{
    __typeof__(*published) *copy = &published[app->index];
    copy->is_due = true;
    copy->state = *state;
    copy->state.sync_request = copy_request(&copy->sync_request, state->sync_request);
    copy->state.rollback_request = copy_request(&copy->rollback_request, state->rollback_request);
}

static void write_status(App *app)
{
    if (!published[app->index].is_due)
        return;
    published[app->index].is_due = false;
    json_t *status = json_object();
    release_state_write(&published[app->index].state, status);
    json_set_text(status, "heldRollbackAt", json_str(app->object, "status.heldRollbackAt"));
    json_object_set_new(app->object, "status", status);
}

/* Only the status and the inventory's stored form are left. */
static void forget_everything(void)
{
    EACH_APP (app) {
        write_status(app);
        release_state_clear(&release_of(app)->state);
        AUTO_BUF Buf stored = {0};
        record_encode(&app->record, &stored);
        record_clear(&app->record);
        Err err;
        require(record_decode(buf_text(&stored), stored.len, &app->record, &err), app,
                "storage: an inventory can be read back");
    }
    memset(&memory, 0, sizeof memory);
}
