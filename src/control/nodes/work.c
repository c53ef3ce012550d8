#include "control/nodes/work.h"

#include "control/nodes/target.h"
#include "control/runtime/shards.h"
#include "io/loop.h"
#include "nodes/spec.h"

#define WIND_DOWN_CHECK ((Millis)2)
/* Only steps take a worker, not waits. */
enum { WORKERS = 64 };

typedef struct {
    Managed managed;
    CycleMemory memory;
} CycleJob;

static void wake_job(void *managed)
{
    managed_wake(managed);
}

static void job_clear(Managed *managed)
{
    cycle_memory_clear(&((CycleJob *)managed)->memory);
}

static Millis job_reconcile(Managed *managed, json_t *object)
{
    CyclingWork *work = (CyclingWork *)managed->controller;
    CycleMemory *memory = &((CycleJob *)managed)->memory;
    bool is_request = managed->reconciler == work->requests;
    Millis expiry = is_request ? cycle_request_expiry(&work->host, object) : NEVER;
    if (!cycle_is_open(object) && expiry > clock_now()) {
        job_clear(managed);
        return expiry;
    }
    memory->wake = wake_job;
    memory->context = managed;
    if (!is_request)
        return cycle_status_step(&work->host, memory, object);
    slack_report(work->host.slack, object);
    return cycle_request_step(&work->host, memory, object);
}

size_t cycling_only_shard(const Managed *managed)
{
    (void)managed;
    return 0;
}

/* A step that only reworded its wait must not wake itself, or a retry would have no pause. */
static const char *const intent[] = {"metadata.deletionTimestamp",
                                     "metadata.annotations",
                                     "metadata.finalizers",
                                     "status.phase",
                                     "spec",
                                     NULL};

#define CYCLE_OPS(kind)                                                                            \
    {                                                                                              \
        kind, sizeof(CycleJob), .workers = WORKERS, .intent = intent, .shard = cycling_only_shard, \
                                .reconcile = job_reconcile, .clear = job_clear                     \
    }
const KindOps cycle_request_ops = CYCLE_OPS(&resource_cycle_requests);
const KindOps cycle_status_ops = CYCLE_OPS(&resource_cycle_statuses);

static void wake(const Reconciler *kind, const json_t *object)
{
    Managed *managed = map_get(&kind->objects, json_text(object, "metadata.name"));
    if (managed)
        managed_wake(managed);
}

static void wake_open(const Reconciler *kind)
{
    INFORMER_EACH (kind->informer, object)
        if (cycle_is_open(object))
            wake(kind, object);
}

void cycling_work_wake_requests(void *work)
{
    wake_open(((CyclingWork *)work)->requests);
}

static bool differ(const json_t *before, const json_t *after, const char *path)
{
    const json_t *a = json_at(before, path), *b = json_at(after, path);
    return a != b && !json_equal(a, b);
}

static void wake_targets(const CyclingWork *work)
{
    INFORMER_EACH (work->groups->informer, group)
        if (node_group_is_managed(group))
            wake(work->groups, group);
}

void cycling_work_notice_group(CyclingWork *work, const json_t *before, const json_t *after)
{
    bool edited = differ(before, after, "spec") || differ(before, after, "metadata.annotations");
    if (edited)
        wake_open(work->requests);
    if (edited || !str_eq(json_str(json_condition(before, "Ready"), "status"),
                          json_str(json_condition(after, "Ready"), "status")))
        wake_targets(work);
}

static void notice_request(CyclingWork *work, const json_t *before, const json_t *after)
{
    CycleHost *host = &work->host;
    bool replaced = before && differ(before, after, "metadata.uid");
    if (replaced)
        slack_forget(host->slack, json_text(before, "metadata.uid"));
    if (after)
        slack_report(host->slack, after);
    bool ended = replaced || (cycle_is_finished(after) && !cycle_is_finished(before));
    if (ended)
        json_object_del(host->claims, json_text(before ?: after, "metadata.name"));
    const json_t *owner =
        json_find(json_at(after, "metadata.ownerReferences"), "kind", resource_node_groups.kind);
    Managed *group = map_get(&work->groups->objects, json_text(owner, "name"));
    if (ended)
        wake_targets(work);
    else if (group)
        managed_wake(group);
    /* Its CycleNodeStatuses may have to stop, and other requests may have waited for it. */
    if (ended || differ(before, after, "metadata.deletionTimestamp") ||
        (differ(before, after, "status.phase") &&
         str_eq(json_str(after, "status.phase"), PHASE_HEALING))) {
        wake_open(work->statuses);
        wake_open(work->requests);
    }
}

void cycling_work_notice(CyclingWork *work, const json_t *before, const json_t *after)
{
    const json_t *object = after ?: before;
    if (!controller_holds(&work->controller, 0))
        return;
    if (str_eq(json_str(object, "kind"), resource_cycle_requests.kind))
        notice_request(work, before, after);
    else if (!after || cycle_is_finished(after) || differ(before, after, "status.gate"))
        wake(work->requests, cycle_parent(&work->host, object));
}

bool cycling_work_is_quiet(const CyclingWork *work)
{
    KINDS_EACH (&work->controller, kind)
        if (queue_running(kind->queue) + queue_waiting(kind->queue) > 0)
            return false;
    return true;
}

void cycling_work_start(CyclingWork *work)
{
    work->host.drainer = drainer_new(work->host.kube);
    work->host.claims = json_object();
    shards_hold(&work->controller, SHARD(0));
}

void cycling_work_stop(CyclingWork *work)
{
    shards_hold(&work->controller, 0);
    bool was_shielded = task_shield();
    while (!cycling_work_is_quiet(work))
        task_sleep(WIND_DOWN_CHECK);
    task_unshield(was_shielded);
    drainer_free(TAKE(work->host.drainer));
    json_decref(TAKE(work->host.claims));
}
