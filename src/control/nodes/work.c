#include "control/nodes/work.h"

#include "base/map.h"
#include "io/loop.h"
#include "io/queue.h"
#include "nodes/spec.h"

/* Only steps take a worker, not waits. */
enum { WORKERS = 64 };

struct CyclingWork {
    CycleHost *host;
    Queue *queue;
    Map jobs; /* by UID */
    size_t running;
};

typedef struct {
    Job job;
    CyclingWork *work;
    char *name, *uid;
    bool is_request;
    CycleMemory memory;
} CycleJob;

static bool is_request(const json_t *object)
{
    return str_eq(json_str(object, "kind"), resource_cycle_requests.kind);
}

static bool is_due(const CycleHost *host, const json_t *object)
{
    return cycle_is_open(object) ||
           (is_request(object) && cycle_request_expiry(host, object) <= clock_now());
}

static void job_free(CycleJob *job)
{
    cycle_memory_clear(&job->memory);
    job_end(&job->job);
    free(job->name);
    free(job->uid);
    free(job);
}

static json_t *object_of(const CycleJob *job)
{
    const CycleHost *host = job->work->host;
    json_t *object = mirror_get(job->is_request ? host->requests : host->statuses, job->name);
    return str_eq(json_str(object, "metadata.uid"), job->uid) ? object : NULL;
}

static Millis run_job(Job *base)
{
    CycleJob *job = (CycleJob *)base;
    CyclingWork *work = job->work;
    json_t *object = object_of(job);
    Millis again = NEVER;
    work->running++;
    if (object && job->is_request) {
        slack_report(work->host->slack, object);
        again = cycle_request_step(work->host, &job->memory, object);
    } else if (object) {
        again = cycle_status_step(work->host, &job->memory, object);
    }
    object = object_of(job);
    if (!object || !is_due(work->host, object)) {
        map_remove(&work->jobs, job->uid);
        job_free(job);
        again = JOB_FREED;
    }
    work->running--;
    return again;
}

static void wake_job(void *context)
{
    job_wake(context);
}

static void wake(CyclingWork *work, const json_t *object, bool even_if_known)
{
    const char *uid = json_text(object, "metadata.uid");
    CycleJob *job = map_get(&work->jobs, uid);
    if (job ? !even_if_known : !object || !is_due(work->host, object))
        return;
    if (!job) {
        job = NEW(CycleJob);
        *job = (CycleJob){.work = work,
                          .name = xstrdup(json_text(object, "metadata.name")),
                          .uid = xstrdup(uid),
                          .is_request = is_request(object),
                          .memory = {.wake = wake_job, .context = job}};
        job_init(&job->job, work->queue);
        map_put(&work->jobs, uid, job);
    }
    job_wake(&job->job);
}

static void wake_all(CyclingWork *work, const Mirror *mirror, bool even_if_known)
{
    const char *name;
    const json_t *object;
    json_object_foreach (mirror_objects(mirror), name, object)
        wake(work, object, even_if_known);
}

void cycling_work_wake_requests(CyclingWork *work)
{
    wake_all(work, work->host->requests, false);
}

static bool differ(const json_t *before, const json_t *after, const char *path)
{
    const json_t *a = json_at(before, path), *b = json_at(after, path);
    return a != b && !json_equal(a, b);
}

/* A step that only reworded its wait must not wake itself, or a retry would have no pause. */
static bool matters_to_itself(const json_t *before, const json_t *after)
{
    static const char *const paths[] = {"metadata.uid",         "metadata.deletionTimestamp",
                                        "metadata.annotations", "metadata.finalizers",
                                        "status.phase",         "spec"};
    for (size_t i = 0; i < COUNT(paths); i++)
        if (differ(before, after, paths[i]))
            return true;
    return false;
}

static void notice_request(CyclingWork *work, const json_t *before, const json_t *after)
{
    CycleHost *host = work->host;
    bool replaced = before && differ(before, after, "metadata.uid");
    if (replaced)
        slack_forget(host->slack, json_text(before, "metadata.uid"));
    if (after)
        slack_report(host->slack, after);
    bool ended = replaced || (cycle_is_finished(after) && !cycle_is_finished(before));
    if (ended)
        json_object_del(host->turns, json_text(before ?: after, "metadata.name"));
    /* Its CycleNodeStatuses may have to stop, and other requests may have waited for it. */
    if (ended || differ(before, after, "metadata.deletionTimestamp") ||
        (differ(before, after, "status.phase") &&
         str_eq(json_str(after, "status.phase"), PHASE_HEALING))) {
        wake_all(work, host->statuses, true);
        wake_all(work, host->requests, true);
    }
}

void cycling_work_notice(CyclingWork *work, const json_t *before, const json_t *after)
{
    const json_t *object = after ?: before;
    if (!object || str_eq(json_str(object, "kind"), resource_node_groups.kind)) {
        wake_all(work, work->host->requests, true);
        return;
    }
    if (matters_to_itself(before, after)) {
        /* One that is gone needs no new job, but its old one has to end. */
        if (map_get(&work->jobs, json_text(before, "metadata.uid")))
            wake(work, before, true);
        wake(work, after, true);
    }
    if (is_request(object))
        notice_request(work, before, after);
    else if (!after || cycle_is_finished(after) || differ(before, after, "status.gate"))
        wake(work, cycle_parent(work->host, object), true);
}

bool cycling_work_is_quiet(const CyclingWork *work)
{
    return work->running == 0;
}

/* A request that has begun a long wait would not be written again. */
static void on_thread_opened(void *context)
{
    CyclingWork *work = context;
    wake_all(work, work->host->requests, true);
}

CyclingWork *cycling_work_start(CycleHost *host)
{
    CyclingWork *work = NEW(CyclingWork);
    *work = (CyclingWork){.host = host, .queue = queue_new(run_job)};
    host->drainer = drainer_new(host->kube);
    host->turns = json_object();
    slack_on_opened(host->slack, on_thread_opened, work);
    wake_all(work, host->requests, true);
    wake_all(work, host->statuses, true);
    queue_start(work->queue, WORKERS);
    return work;
}

void cycling_work_stop(CyclingWork *work)
{
    if (!work)
        return;
    slack_on_opened(work->host->slack, NULL, NULL);
    queue_stop(work->queue);
    MAP_FREE_VALUES(&work->jobs, job_free);
    queue_free(work->queue);
    drainer_free(TAKE(work->host->drainer));
    json_decref(TAKE(work->host->turns));
    free(work);
}
