#include "control/fleet/fleet.h"

#include "api/names.h"
#include "base/log.h"
#include "control/runtime/prometheus.h"
#include "control/runtime/publish.h"
#include "io/loop.h"

/* A pass costs as much as the Fleet is large, and each of its Releases asks for several. */
#define PASS_EVERY ((Millis)50)
#define PUBLISH_EVERY ((Millis)500)
#define QUIET_AT_START (10 * SECOND)
#define DEFAULT_QUERY_INTERVAL (15 * SECOND)
#define LEAST_QUERY_INTERVAL ((Millis)200)
#define RETRY_AFTER (2 * SECOND)

static void note_change(Fleet *fleet)
{
    fleet->changes++;
    managed_wake(&fleet->managed);
}

/* A Cluster or a ReleaseTemplate with that key has come, changed or gone. */
static void fleets_note_change(Controller *controller, const char *key)
{
    size_t namespace_len = strcspn(key, "/") + 1;
    MAP_EACH (&controller->fleets->objects, slot)
        if (strncmp(slot->key, key, namespace_len) == 0)
            note_change(slot->value);
}

static void wake_releases(const Fleet *fleet, bool only_waiting)
{
    MAP_EACH (&fleet->managed.controller->releases->objects, slot) {
        Release *release = slot->value;
        if (fleet_pauses(fleet, release) &&
            (!only_waiting || release->runs.next || release->updates.stream.reference.key))
            managed_wake(&release->managed);
    }
}

static void fleet_changed(Managed *managed, const json_t *object)
{
    Fleet *fleet = (Fleet *)managed;
    bool paused = json_bool(object, "spec.paused", false);
    if (paused || fleet->paused || !object)
        wake_releases(fleet, false);
    fleet->paused = paused;
    str_assign(&fleet->pause_reason, json_annotation(object, ANNOTATION_PAUSE_REASON));
    fleet->query.asked_at = 0;
    note_change(fleet);
}

static void fleet_seen(Managed *managed, const json_t *object)
{
    if (object && fleet_is_shared((Fleet *)managed))
        managed_wake(managed);
}

static void set_problem(Fleet *fleet, const Gate *gate)
{
    free(TAKE(fleet->problem));
    if (gate->answer == GATE_GO)
        return;
    fleet->problem = NEW(Gate);
    *fleet->problem = *gate;
}

Gate fleet_replan(Fleet *fleet, const json_t *object)
{
    fleet_generate(fleet, object);
    fleet_plan_clear(&fleet->plan);
    Err err;
    bool made = fleet_plan_make(fleet->managed.controller, object, fleet->generated.items,
                                &fleet->plan, &err);
    Gate gate = made ? gate_go() : gate_stop(REASON_INVALID, "%s", err.text);
    /* A stage would pass without the Releases of the items that are missing. */
    if (fleet->generated.fault && fleet_has_order(&fleet->plan)) {
        fleet_plan_clear(&fleet->plan);
        gate = *fleet->generated.fault;
    }
    return gate;
}

static void replan(Fleet *fleet, const json_t *object)
{
    uint64_t changes = fleet->changes;
    Gate gate = fleet_replan(fleet, object);
    fleet_share_plan(fleet);
    fleet->plan_failed = gate.answer != GATE_GO;
    fleet->members_differ = !fleet->plan_failed;
    set_problem(fleet, &gate);
    fleet->changes_seen = changes;
    fleet->converge_at = NEVER;
    fleet->query.required = json_at(fleet->plan.rollout, "prometheus") != NULL;
    wake_releases(fleet, true);
}

static void ask_prometheus(Fleet *fleet, const json_t *object)
{
    const json_t *settings = json_at(object, "spec.rollout.prometheus");
    Millis interval, asked_at = clock_now();
    Err err;
    duration_at(settings, "interval", DEFAULT_QUERY_INTERVAL, &interval, &err);
    uint64_t changes = fleet->changes_seen;
    bool holds = prometheus_holds(fleet->managed.controller->kube,
                                  json_text(object, "metadata.namespace"), settings, &err);
    free((char *)fleet->query.trouble);
    fleet->query = (QueryResult){.required = true,
                                 .holds = holds,
                                 /* The query itself may have been edited meanwhile. */
                                 .asked_at = changes == fleet->changes ? asked_at : 0,
                                 .answered_at = clock_now(),
                                 .interval = MAX(interval, LEAST_QUERY_INTERVAL),
                                 .trouble = holds ? NULL : xstrdup(err.text)};
}

/* After a restart, its last status is truer than one of Releases that have yet to be looked at. */
static bool is_catching_up(const Fleet *fleet, const json_t *object)
{
    return !fleet->published_at &&
           json_int(object, "status.observedGeneration", 0) ==
               json_int(object, "metadata.generation", 0) &&
           !fleet_has_heard_all(fleet);
}

static Millis publish_in_time(Fleet *fleet, json_t *object)
{
    Millis due = is_catching_up(fleet, object) ? fleet->started_at + QUIET_AT_START
                                               : fleet->published_at + PUBLISH_EVERY;
    Millis rest = due - clock_steady();
    if (rest > 0)
        return clock_now() + rest;
    fleet->published_at = clock_steady();
    Err err;
    if (fleet_publish(fleet, object, &err))
        return NEVER;
    if (err.kind != ERR_CANCELLED && err.status != HTTP_CONFLICT)
        log_warn("%s", err.text);
    return clock_now() + RETRY_AFTER;
}

static Millis run_pass(Fleet *fleet, json_t *object)
{
    fleet->started_at = fleet->started_at ?: clock_steady();
    Millis rest = fleet->passed_at + PASS_EVERY - clock_steady();
    if (rest > 0)
        return clock_now() + rest;
    if (fleet->changes != fleet->changes_seen ||
        clock_now() >= (fleet->generated.retry_at ?: NEVER))
        replan(fleet, object);
    if (!fleet->plan_failed && (fleet->members_differ || clock_now() >= fleet->converge_at)) {
        fleet->members_differ = false;
        Gate gate = fleet_converge(fleet, object);
        fleet->converge_at = gate.look_again;
        set_problem(fleet, &gate);
    }
    fleet_recount(fleet);
    Millis query_due, reports_due = fleet_exchange_reports(fleet, object);
    Millis look_again = fleet_wake_members(fleet, &query_due);
    look_again = MIN(look_again, MIN(reports_due, fleet->generated.retry_at ?: NEVER));
    Millis status_due = fleet->sharing.is_unsure ? NEVER : publish_in_time(fleet, object);
    /* The next pass, which is then due at once, passes the answer on. */
    if (clock_now() >= query_due)
        ask_prometheus(fleet, object);
    fleet->passed_at = clock_steady();
    return MIN(MIN(look_again, query_due), MIN(status_due, fleet->converge_at));
}

/* Its last edit, such as a freeze or keepWorkloads, has to reach its Releases before they go. */
static bool has_edits_to_pass_on(Fleet *fleet, const json_t *object)
{
    if (fleet->changes != fleet->changes_seen)
        replan(fleet, object);
    if (fleet->plan_failed)
        return false;
    Gate gate = fleet_converge(fleet, object);
    return gate.look_again != NEVER && !str_eq(gate.reason, REASON_INVALID);
}

static Millis fleet_reconcile(Managed *managed, json_t *object)
{
    Fleet *fleet = (Fleet *)managed;
    FleetPhase phase =
        fleet_phase(&(FleetFacts){.deleting = managed->deleting, .paused = fleet->paused});
    if (phase == FLEET_DELETED && object_has_finalizer(object) &&
        has_edits_to_pass_on(fleet, object))
        return clock_now() + RETRY_AFTER;
    Err err;
    /* It is there beforehand, as a pause and a deletion may both come while no controller runs. */
    bool settled = phase == FLEET_HELD
                       ? fleet_publish(fleet, object, &err)
                       : managed_set_finalizer(managed, object, phase == FLEET_ACTIVE, &err);
    if (!settled && err.kind != ERR_CANCELLED)
        log_warn("%s", err.text);
    Millis retry_at = settled ? NEVER : clock_now() + RETRY_AFTER;
    Millis look_again = phase == FLEET_ACTIVE ? run_pass(fleet, object) : NEVER;
    return MIN(look_again, retry_at);
}

static void fleet_clear(Managed *managed)
{
    Fleet *fleet = (Fleet *)managed;
    fleet_plan_clear(&fleet->plan);
    free(fleet->pause_reason);
    generated_clear(&fleet->generated);
    free(fleet->problem);
    free((char *)fleet->query.trouble);
}

static void on_cluster(void *controller, const Managed *cluster, Notice notice)
{
    if (notice == NOTICE_CONTENT)
        fleets_note_change(controller, cluster->key);
}

static void on_source(void *controller, const Managed *source, Notice notice)
{
    MAP_EACH (&((Controller *)controller)->fleets->objects, slot) {
        Fleet *fleet = slot->value;
        if (json_object_get(fleet->generated.sources, source->key) &&
            (notice == NOTICE_CONTENT || source->gone || fleet->generated.fault))
            note_change(fleet);
    }
}

typedef struct {
    KindListener clusters, sources;
} Listeners;

static void fleets_open(Reconciler *kind)
{
    Listeners *listeners = kind->shared;
    *listeners = (Listeners){{on_cluster, .context = kind->controller},
                             {on_source, .context = kind->controller}};
    kind_listen(kind->controller->clusters, &listeners->clusters);
    kind_listen(kind->controller->git_repositories, &listeners->sources);
    Releases *releases = kind->controller->releases->shared;
    releases->fleets = (FleetLink){fleet_hear, fleet_observe, fleet_subscribe, fleet_version_gate};
}

static void fleets_reassigned(Reconciler *kind, bool gained)
{
    (void)gained;
    MAP_EACH (&kind->objects, slot)
        note_change(slot->value);
}

const KindOps fleet_ops = {.resource = &resource_fleets,
                           .size = sizeof(Fleet),
                           .shared_size = sizeof(Listeners),
                           .workers = 32,
                           .open = fleets_open,
                           .reassigned = fleets_reassigned,
                           .changed = fleet_changed,
                           .seen = fleet_seen,
                           .reconcile = fleet_reconcile,
                           .clear = fleet_clear};

static void template_clear(Managed *managed)
{
    json_decref(TAKE(((Template *)managed)->object));
}

static void template_changed(Managed *managed, const json_t *object)
{
    template_clear(managed);
    ((Template *)managed)->object = json_incref((json_t *)object);
    fleets_note_change(managed->controller, managed->key);
}

const KindOps template_ops = {.resource = &resource_release_templates,
                              .size = sizeof(Template),
                              .workers = 1,
                              .changed = template_changed,
                              .clear = template_clear};
