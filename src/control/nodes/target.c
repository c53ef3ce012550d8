#include "control/nodes/target.h"

#include "base/log.h"
#include "control/nodes/work.h"
#include "control/runtime/publish.h"
#include "io/loop.h"
#include "kube/delete.h"
#include "nodes/request.h"
#include "nodes/spec.h"
#include "nodes/target/observe.h"

/* No watch tells of a change at the provider. */
#define LOOK_AGAIN (5 * MINUTE)
enum { WORKERS = 4, MOST_STEPS = 64 };

typedef struct {
    Managed *managed;
    CycleHost *host;
    json_t *group; /* a copy, with the status as last written */
    TargetObservation seen;
    bool has_seen;
    StrList changed; /* the provider's groups that have been set */
} Run;

bool node_group_is_managed(const json_t *group)
{
    return json_at(group, "spec.target") || json_object_size(json_at(group, "status")) > 0 ||
           object_has_finalizer(group);
}

static void add_counts(const Run *run, const json_t *request, json_t *status)
{
    int64_t nodes = json_int(run->group, "status.nodes", 0);
    int64_t updated = json_int(run->group, "status.updatedNodes", 0);
    size_t listed = json_array_size(json_at(request, "status.nodesToTerminate"));
    if (run->has_seen)
        target_count(&run->seen.cloud, json_at(run->group, "spec.target"), &nodes, &updated);
    else if (listed > 0 && !cycle_is_finished(request) && !cycle_is_rollback(request))
        updated = MAX(nodes - (int64_t)listed + json_int(request, "status.numNodesCycled", 0), 0);
    json_object_set_new(status, "nodes", json_integer(nodes));
    json_object_set_new(status, "updatedNodes", json_integer(updated));
}

static bool publish(Run *run, Gate gate, const json_t *request, Err *err)
{
    const json_t *target = json_at(run->group, "spec.target");
    bool ready = gate.answer == GATE_GO;
    AUTO_JSON json_t *status = ready && !target ? json_object() : status_new(run->group);
    if (ready && !target)
        return managed_write_status(run->managed, run->group, status, err);
    if (ready)
        gate =
            gate_wait(REASON_TARGET_REACHED, NEVER, "all nodes run %s", json_text(target, "image"));
    json_object_set(status, "upgrade", json_at(run->group, "status.upgrade"));
    json_set_text(status, "request", json_str(request, "metadata.name"));
    add_counts(run, request, status);
    status_add_ready(status, run->group, ready, gate.reason, gate.message);
    if (str_eq(gate.reason, REASON_WAITING_FOR_WINDOW))
        status_set_waiting(status, NULL, NULL, gate.look_again);
    bool is_news = !str_eq(gate.reason, json_str(json_condition(run->group, "Ready"), "reason"));
    if (!managed_write_status(run->managed, run->group, status, err))
        return false;
    if (is_news)
        managed_event(run->managed, run->group, gate.reason, gate.message);
    return true;
}

/* The finalizer lasts as long as the upgrade, so that a deletion can undo it at the provider. */
static bool store_upgrade(Run *run, json_t *upgrade, Err *err)
{
    if (upgrade && !managed_set_finalizer(run->managed, run->group, true, err))
        return false;
    AUTO_JSON json_t *status = json_copy(json_at(run->group, "status")) ?: json_object();
    json_object_del(status, "upgrade");
    json_object_set(status, "upgrade", upgrade);
    if (run->has_seen)
        add_counts(run, NULL, status);
    /* What was seen while going back has not been checked against the target. */
    run->has_seen &= !json_bool(run->group, "status.upgrade.goingBack", false);
    return managed_write_status(run->managed, run->group, status, err);
}

static bool delete_request(const Run *run, const json_t *request, Err *err)
{
    AUTO_FREE char *path = resource_path(&resource_cycle_requests, run->host->namespace,
                                         json_text(request, "metadata.name"));
    return kube_delete_exactly(run->host->kube, path, json_text(request, "metadata.uid"), err);
}

static bool set_version(Run *run, const TargetStep *step, Err *err)
{
    const char *image = json_text(step->version, "image");
    if (strlist_has(&run->changed, step->group))
        return err_set(err, "group %s does not launch %s yet", step->group, image);
    strlist_add(&run->changed, step->group);
    run->has_seen = false;
    if (!cloud_set_version(run->host->cloud, step->group, step->version, err))
        return false;
    AUTO_FREE char *message = xasprintf("group %s now launches %s", step->group, image);
    object_event(run->host->kube, run->group, false, "ImageSet", message);
    return true;
}

static bool create_request(Run *run, const StrList *nodes, Err *err)
{
    AUTO_JSON json_t *request = target_request(run->group, json_at(run->group, "status.upgrade"),
                                               nodes, run->host->namespace);
    AUTO_JSON json_t *created = cycle_request_create(run->host->kube, request, false, err);
    if (created)
        informer_put(run->host->requests, created);
    return created || err_wrap(err, "cannot create a request");
}

/* One whose Node only lacks the selector's labels may have Pods, and is left to a person. */
static bool retire_if_unjoined(Run *run, const char *machine, Err *err)
{
    static const char *const fields[] = {"spec.providerID", NULL};
    AUTO_JSON json_t *nodes = kube_list_cut_down(
        run->host->kube, &(Collection){.resource = &resource_nodes}, fields, err);
    return nodes &&
           (json_find(nodes, "spec.providerID", machine) ||
            cloud_retire(run->host->cloud, &(StrList){(char *[]){(char *)machine}, 1}, err));
}

static Millis look_again(const Run *run, const Gate *gate)
{
    bool polls = str_eq(gate->reason, REASON_WAITING_FOR_GROUP) ||
                 str_eq(gate->reason, REASON_INVALID) ||
                 json_bool(run->group, "status.upgrade.goingBack", false);
    return MIN(gate->look_again,
               clock_now() + (polls ? run->host->limits.longest_retry : LOOK_AGAIN));
}

/* Takes steps until one waits. */
static bool advance(Run *run, Millis *again, Err *err)
{
    for (int steps = 0; steps < MOST_STEPS; steps++) {
        AUTO_JSON json_t *requests = target_requests(run->host, run->group);
        TargetFacts facts = {json_at(run->group, "spec.target"),
                             json_at(run->group, "status.upgrade"),
                             requests,
                             target_allowed(run->host, run->group),
                             json_bool(run->group, "spec.cycleSettings.inPlace", false),
                             json_is_being_deleted(run->group),
                             run->has_seen ? &run->seen.cloud : NULL,
                             run->seen.nodes,
                             run->seen.valid};
        AUTO_TARGET_STEP TargetStep step = target_decide(&facts);
        bool ok = true;
        switch (step.action) {
        case TARGET_REPORT:
            *again = look_again(run, &step.gate);
            return (facts.deleting || publish(run, step.gate, step.request, err)) &&
                   ((facts.upgrade && !facts.deleting) ||
                    managed_set_finalizer(run->managed, run->group, false, err));
        case TARGET_RETIRE:
            *again = look_again(run, &step.gate);
            return retire_if_unjoined(run, step.machine, err) && publish(run, step.gate, NULL, err);
        case TARGET_DELETE: /* the watch brings the rest */
            return delete_request(run, step.request, err);
        case TARGET_OBSERVE:
            ok = run->has_seen = target_observe(run->host, run->group, &run->seen, err);
            break;
        case TARGET_STORE:
            ok = store_upgrade(run, step.upgrade, err);
            break;
        case TARGET_SET:
            ok = set_version(run, &step, err);
            break;
        case TARGET_REQUEST:
            ok = create_request(run, &step.nodes, err);
            break;
        }
        if (!ok)
            return false;
        /* What was seen before a request ended would look as if it had not helped. */
        if (step.action == TARGET_OBSERVE) {
            AUTO_JSON json_t *now = target_requests(run->host, run->group);
            run->has_seen = json_array_size(now) == json_array_size(requests);
            size_t i;
            const json_t *request;
            json_array_foreach (now, i, request)
                run->has_seen &=
                    cycle_is_finished(request) == cycle_is_finished(json_array_get(requests, i));
        }
    }
    return err_set(err, "the provider's answers keep changing");
}

static Millis reconcile(Managed *managed, json_t *object)
{
    if (!node_group_is_managed(object) || (managed->deleting && !object_has_finalizer(object)))
        return NEVER;
    AUTO_JSON json_t *group = json_deep_copy(object);
    Run run = {managed, &((CyclingWork *)managed->controller)->host, .group = group};
    Millis again = clock_now() + run.host->limits.longest_retry;
    Err err;
    if (!advance(&run, &again, &err) && !task_cancelled()) {
        again = clock_now() + run.host->limits.longest_retry;
        /* An outage of the provider does not undo what has been reached. */
        const json_t *ready = json_condition(group, "Ready");
        bool stays =
            str_eq(json_str(ready, "status"), "True") &&
            json_int(ready, "observedGeneration", 0) == json_int(group, "metadata.generation", 0) &&
            !json_at(group, "status.upgrade");
        Gate gate = err.kind == ERR_INPUT ? gate_stop(REASON_INVALID, "%s", err.text)
                                          : gate_wait(REASON_RETRYING, NEVER, "%s", err.text);
        if (stays || !publish(&run, gate, NULL, &err))
            log_warn("NodeGroup %s: %s", managed->key, err.text);
    }
    target_observation_free(&run.seen);
    strlist_free(&run.changed);
    return again;
}

static const char *const intent[] = {"metadata.generation", "metadata.deletionTimestamp", NULL};

const KindOps node_group_ops = {&resource_node_groups,       sizeof(Managed),
                                .workers = WORKERS,          .intent = intent,
                                .shard = cycling_only_shard, .reconcile = reconcile};
