#include "control/nodes/cycling.h"

#include "base/log.h"
#include "base/metrics.h"
#include "control/nodes/lock.h"
#include "control/nodes/metrics.h"
#include "control/nodes/target.h"
#include "control/nodes/work.h"
#include "control/runtime/prometheus.h"
#include "control/runtime/publish.h"
#include "io/loop.h"
#include "nodes/spec.h"

#define RENEW_EVERY (3 * SECOND)
#define LOCK_RETRY SECOND
#define LONGEST_SLEEP (10 * MINUTE)

typedef struct {
    CyclingWork work; /* first, so that it serves as the context of both */
    const CyclingOptions *options;
    CyclingLock *lock;
    Signal changed;
    bool sweep_due;
    char *obstacle; /* as last logged */
} Cycling;

static void on_news(void *cycling)
{
    signal_notify(&((Cycling *)cycling)->changed);
}

static void on_change(void *context, const json_t *before, const json_t *after)
{
    Cycling *cycling = context;
    cycling_work_notice(&cycling->work, before, after);
    if (str_eq(json_str(before, "kind"), resource_cycle_requests.kind))
        cycling->sweep_due |= !cycle_is_finished(before) && (!after || cycle_is_finished(after));
}

static void on_group_change(void *context, const json_t *before, const json_t *after)
{
    Cycling *cycling = context;
    cycling->sweep_due |= !before;
    cycling_work_notice_group(&cycling->work, before, after);
    on_news(cycling);
}

/* A finished request is never written again, and its lists of nodes are most of it. */
static json_t *trim(json_t *request)
{
    if (!cycle_is_open(request) &&
        str_eq(json_str(request, "kind"), resource_cycle_requests.kind)) {
        json_object_del(json_at(request, "status"), "healthChecks");
        json_object_del(json_at(request, "status"), "nodesAvailable");
        json_object_del(json_at(request, "spec"), "nodeNames");
    }
    return json_incref(request);
}

static json_t *trim_group(json_t *group)
{
    json_object_del(json_at(group, "metadata"), "managedFields");
    return json_incref(group);
}

static void report_obstacle(Cycling *cycling, LogLevel level, const Err *err)
{
    if (!task_cancelled() && !str_eq(err->text, cycling->obstacle))
        log_write(level, "not cycling nodes: %s", err->text);
    str_assign(&cycling->obstacle, err->text);
}

static Informer *watch_and_run(Cycling *cycling, Reconciler *kind)
{
    const Resource *resource = kind->ops->resource;
    reconciler_watch(kind, cycling->options->namespace,
                     &(InformerOptions){cycling, on_news, on_change, .keep = trim});
    reconciler_run(kind);
    Err err;
    while (!informer_ready(kind->informer, &err) && !task_cancelled()) {
        bool expected = !cycling->options->always_locks &&
                        (err.status == HTTP_NOT_FOUND || err.status == HTTP_FORBIDDEN);
        err_wrap(&err, "cannot list %s.%s", resource->plural, resource->group);
        report_obstacle(cycling, expected ? LOG_INFO : LOG_WARN, &err);
        signal_wait(&cycling->changed, NEVER);
    }
    return kind->informer;
}

/* The wall time from which there is something to do. */
static Millis next_work(const CycleHost *host)
{
    Millis next = NEVER;
    INFORMER_EACH (host->groups, object)
        if (node_group_is_managed(object))
            return 0;
    INFORMER_EACH (host->statuses, object)
        if (cycle_is_open(object))
            return 0;
    INFORMER_EACH (host->requests, object)
        next = cycle_is_open(object) ? 0 : MIN(next, cycle_request_expiry(host, object));
    return next;
}

static bool wants_lock(const Cycling *cycling)
{
    return cycling->options->always_locks || next_work(&cycling->work.host) <= clock_now();
}

static void sweep(void *context)
{
    Cycling *cycling = context;
    Millis again = NEVER;
    while (!task_cancelled()) {
        if ((cycling->sweep_due || clock_now() >= again) &&
            !informer_failure(cycling->work.host.requests)) {
            cycling->sweep_due = false;
            again = protection_sweep(&cycling->work.host)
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
    log_info("holding cyclops-lock; cycling nodes for the requests in %s",
             cycling->work.host.namespace);
    free(TAKE(cycling->obstacle));
    Task *renewal = task_start(renew, cycling);
    cycling_work_start(&cycling->work);
    Millis remaining;
    while (!task_cancelled() && (remaining = cycling_lock_remaining(cycling->lock)) > 0) {
        /* A step still has its events to send after its last write. */
        bool wanted = wants_lock(cycling);
        if (!wanted && cycling_work_is_quiet(&cycling->work))
            break;
        signal_wait(&cycling->changed, MIN(remaining, wanted ? SECOND : 20));
    }
    cycling_work_stop(&cycling->work);
    task_stop(&renewal);
    cycling_lock_release(cycling->lock);
}

static void run(Cycling *cycling)
{
    CyclingWork *work = &cycling->work;
    CycleHost *host = &work->host;
    work->requests = reconciler_new(&cycle_request_ops, &work->controller);
    work->statuses = reconciler_new(&cycle_status_ops, &work->controller);
    work->groups = reconciler_new(&node_group_ops, &work->controller);
    /* A request that has begun a long wait would not be written again. */
    slack_on_opened(host->slack, cycling_work_wake_requests, work);
    host->requests = watch_and_run(cycling, work->requests);
    reconciler_watch(work->groups, NULL,
                     &(InformerOptions){cycling, .changed = on_group_change,
                                        .failure_changed = cycling_work_wake_requests,
                                        .keep = trim_group});
    reconciler_run(work->groups);
    host->groups = work->groups->informer;
    host->statuses = watch_and_run(cycling, work->statuses);
    cycling->sweep_due |= json_object_size(informer_objects(host->requests)) > 0;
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
    slack_on_opened(host->slack, NULL, NULL);
    host->requests = host->statuses = host->groups = NULL;
    KINDS_EACH (&work->controller, kind)
        reconciler_stop(kind);
    reconciler_free(work->groups);
    reconciler_free(work->statuses);
    reconciler_free(work->requests);
}

bool cycling_run(Kube *kube, const CyclingOptions *options, Err *err)
{
    Cycling cycling = {.options = options,
                       .work.controller = {.kube = kube, .shard_count = 1},
                       .work.host = {.kube = kube,
                                     .cloud = cloud_open(&options->cloud, kube, err),
                                     .namespace = options->namespace,
                                     .limits = options->limits,
                                     .event = object_event,
                                     .query_holds = prometheus_holds}};
    CycleHost *host = &cycling.work.host;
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
