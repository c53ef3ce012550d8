#include "control/nodes/cycling.h"

#include "base/log.h"
#include "base/metrics.h"
#include "control/nodes/lock.h"
#include "control/nodes/metrics.h"
#include "control/nodes/work.h"
#include "control/runtime/prometheus.h"
#include "control/runtime/publish.h"
#include "io/loop.h"
#include "nodes/spec.h"

#define RENEW_EVERY (3 * SECOND)
#define LOCK_RETRY SECOND
#define LONGEST_SLEEP (10 * MINUTE)

typedef struct {
    const CyclingOptions *options;
    CycleHost host;
    CyclingLock *lock;
    CyclingWork *work; /* NULL without the lock */
    Signal changed;
    bool sweep_due;
    char *obstacle; /* as last logged */
} Cycling;

static void on_change(void *context, const json_t *before, const json_t *after)
{
    Cycling *cycling = context;
    if (cycling->work)
        cycling_work_notice(cycling->work, before, after);
    const char *kind = json_text(after ?: before, "kind");
    if (str_eq(kind, resource_node_groups.kind))
        cycling->sweep_due |= !before;
    else if (before && str_eq(kind, resource_cycle_requests.kind))
        cycling->sweep_due |= !cycle_is_finished(before) && (!after || cycle_is_finished(after));
    signal_notify(&cycling->changed);
}

/* A finished request is never written again, and its lists of nodes are most of it. */
static json_t *keep_of_request(json_t *request)
{
    if (!cycle_is_open(request)) {
        json_object_del(json_at(request, "status"), "healthChecks");
        json_object_del(json_at(request, "status"), "nodesAvailable");
        json_object_del(json_at(request, "spec"), "nodeNames");
    }
    return json_incref(request);
}

static Mirror *follow(Cycling *cycling, const Resource *resource)
{
    MirrorHandlers handlers = {resource == &resource_cycle_requests ? keep_of_request : NULL,
                               on_change, .context = cycling};
    return mirror_start(cycling->host.kube,
                        &(Collection){resource, .namespace = cycling->host.namespace}, &handlers);
}

static void report_obstacle(Cycling *cycling, LogLevel level, const Err *err)
{
    if (!task_cancelled() && !str_eq(err->text, cycling->obstacle))
        log_write(level, "not cycling nodes: %s", err->text);
    str_assign(&cycling->obstacle, err->text);
}

static void await_listing(Cycling *cycling, Mirror *mirror, const Resource *resource)
{
    Err err;
    while (!mirror_ready(mirror, &err) && !task_cancelled()) {
        bool expected = !cycling->options->always_locks &&
                        (err.status == HTTP_NOT_FOUND || err.status == HTTP_FORBIDDEN);
        err_wrap(&err, "cannot list %s.%s", resource->plural, resource->group);
        report_obstacle(cycling, expected ? LOG_INFO : LOG_WARN, &err);
        signal_wait(&cycling->changed, NEVER);
    }
}

/* The wall time from which there is something to do. */
static Millis next_work(const CycleHost *host)
{
    Millis next = NEVER;
    const char *name;
    const json_t *object;
    json_object_foreach (mirror_objects(host->statuses), name, object)
        if (cycle_is_open(object))
            return 0;
    json_object_foreach (mirror_objects(host->requests), name, object)
        next = cycle_is_open(object) ? 0 : MIN(next, cycle_request_expiry(host, object));
    return next;
}

static bool wants_lock(const Cycling *cycling)
{
    return cycling->options->always_locks || next_work(&cycling->host) <= clock_now();
}

static void sweep(void *context)
{
    Cycling *cycling = context;
    Millis again = NEVER;
    while (!task_cancelled()) {
        if ((cycling->sweep_due || clock_now() >= again) &&
            mirror_is_current(cycling->host.requests)) {
            cycling->sweep_due = false;
            again = protection_sweep(&cycling->host)
                        ? NEVER
                        : clock_now() + MAX(cycling->options->sweep_interval, SECOND);
        } else {
            signal_wait(&cycling->changed, clock_now() >= again ? NEVER : clock_until(again));
        }
    }
}

static void renew(void *context)
{
    Cycling *cycling = context;
    for (Millis pause = RENEW_EVERY; task_sleep(pause);) {
        Err err;
        bool renewed = cycling_lock_take(cycling->lock, &err);
        if (!renewed && !task_cancelled())
            log_warn("cannot renew cyclops-lock: %s", err.text);
        pause = renewed ? RENEW_EVERY : LOCK_RETRY;
        signal_notify(&cycling->changed);
    }
}

static void work_while_locked(Cycling *cycling)
{
    log_info("holding cyclops-lock; cycling nodes for the requests in %s", cycling->host.namespace);
    free(TAKE(cycling->obstacle));
    Task *renewal = task_start(renew, cycling);
    cycling->work = cycling_work_start(&cycling->host);
    Millis remaining;
    while (!task_cancelled() && (remaining = cycling_lock_remaining(cycling->lock)) > 0) {
        /* A step still has its events to send after its last write. */
        bool wanted = wants_lock(cycling);
        if (!wanted && cycling_work_is_quiet(cycling->work))
            break;
        cycling_work_wake_requests(cycling->work);
        signal_wait(&cycling->changed, MIN(remaining, wanted ? SECOND : 20));
    }
    cycling_work_stop(TAKE(cycling->work));
    task_stop(&renewal);
    cycling_lock_release(cycling->lock);
}

static void run(Cycling *cycling)
{
    CycleHost *host = &cycling->host;
    host->requests = follow(cycling, &resource_cycle_requests);
    await_listing(cycling, host->requests, &resource_cycle_requests);
    host->groups = follow(cycling, &resource_node_groups);
    host->statuses = follow(cycling, &resource_cycle_statuses);
    await_listing(cycling, host->statuses, &resource_cycle_statuses);
    cycling->sweep_due |= json_object_size(mirror_objects(host->requests)) > 0;
    Task *sweeper = task_start(sweep, cycling);
    while (!task_cancelled()) {
        Err err;
        if (!wants_lock(cycling)) {
            signal_wait(&cycling->changed, MIN(clock_until(next_work(host)), LONGEST_SLEEP));
        } else if (cycling_lock_take(cycling->lock, &err)) {
            work_while_locked(cycling);
        } else {
            err_wrap(&err, "ConfigMap %s/cyclops-lock", cycling->options->lock_namespace);
            report_obstacle(cycling, LOG_WARN, &err);
            task_sleep(LOCK_RETRY);
        }
    }
    task_stop(&sweeper);
    mirror_stop(TAKE(host->statuses));
    mirror_stop(TAKE(host->groups));
    mirror_stop(TAKE(host->requests));
}

bool cycling_run(Kube *kube, const CyclingOptions *options, Err *err)
{
    Cycling cycling = {.options = options,
                       .host = {.kube = kube,
                                .cloud = cloud_open(&options->cloud, err),
                                .namespace = options->namespace,
                                .limits = options->limits,
                                .event = object_event,
                                .query_holds = prometheus_holds}};
    CycleHost *host = &cycling.host;
    if (!host->cloud || (options->slack && !(host->slack = slack_new(err)))) {
        cloud_close(host->cloud);
        return false;
    }
    Collector collector = {.collect = cycling_metrics_collect, .context = host};
    metrics_add_collector(&collector);
    cycling.lock = cycling_lock_new(kube, options->lock_namespace);
    run(&cycling);
    cycling_lock_free(cycling.lock);
    metrics_remove_collector(&collector);
    cycling_metrics_collect(NULL);
    if (host->slack)
        slack_free(host->slack);
    cloud_close(host->cloud);
    free(cycling.obstacle);
    return true;
}
