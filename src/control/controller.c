#include "control/controller.h"

#include "base/log.h"
#include "base/metrics.h"
#include "control/commits/reporter.h"
#include "control/gauges.h"
#include "control/kinds.h"
#include "control/runtime/shards.h"
#include "control/secrets_in_use.h"
#include "io/loop.h"
#include "io/probes.h"
#include "io/usage.h"

#include <stdio.h>

/* Each remote cluster takes a socket. */
enum { MOST_DESCRIPTORS = 65536 };

typedef struct {
    Controller *controller;
    const ControllerOptions *options;
} Leadership;

static void lead_until_cancelled(void *context)
{
    const Leadership *leadership = context;
    const ControllerOptions *options = leadership->options;
    for (unsigned failures = 1; !task_cancelled(); failures++) {
        Err err;
        if (!options->lead(leadership->controller->kube, options->lead_context, &err) &&
            !task_cancelled())
            log_error("%s", err.text);
        task_sleep(backoff_delay(failures, SECOND, MINUTE));
    }
}

static void lead_when_elected(void *context)
{
    Controller *controller = ((const Leadership *)context)->controller;
    while (!task_cancelled()) {
        if (!controller_holds(controller, 0)) {
            signal_wait(&controller->held_changed, NEVER);
            continue;
        }
        controller->leading = task_start(lead_until_cancelled, context);
        task_join(controller->leading);
        controller->leading = NULL;
    }
}

/* A Release must not be judged by half a picture of its neighbours. */
static bool await_listing(const Reconciler *reconciler, Err *err)
{
    const Resource *resource = reconciler->ops->resource;
    if (informer_ready(reconciler->informer, err))
        return true;
    if (err->status == HTTP_NOT_FOUND)
        err_set(err, "the CRD is not installed; run `convoy install --crds-only`");
    return err_wrap(err, "cannot list %s.%s", resource->plural, resource->group);
}

static bool work_until_cancelled(Controller *controller, const ControllerOptions *options, Err *err)
{
    Leadership leadership = {controller, options};
    Task *leader = options->lead ? task_start(lead_when_elected, &leadership) : NULL;
    Collector gauges = {gauges_collect, .context = controller};
    metrics_add_collector(&gauges);
    controller->running = true;
    log_info("convoy %s is watching %s", CONVOY_VERSION, kube_config(controller->kube)->server);
    bool ok = true;
    if (options->serve)
        ok = options->serve(controller, options->serve_context, err);
    else
        task_sleep(NEVER);
    controller->running = false;
    metrics_remove_collector(&gauges);
    task_stop(&leader);
    return ok;
}

static bool run_reconcilers(Controller *controller, const ControllerOptions *options, Err *err)
{
    usage_allow_descriptors(MOST_DESCRIPTORS);
    kinds_open(controller);
    KINDS_EACH (controller, kind)
        reconciler_watch(kind, NULL, NULL);
    bool ok = await_listing(controller->releases, err);
    KINDS_EACH (controller, kind)
        ok = ok && await_listing(kind, err);
    ok = ok && shards_open(controller, &options->election, err);
    if (ok) {
        KINDS_EACH (controller, kind)
            reconciler_run(kind);
        SecretsInUse *secrets = secrets_in_use_start(controller);
        Reporter *reporter = reporter_start(controller);
        ok = work_until_cancelled(controller, options, err);
        reporter_stop(reporter);
        secrets_in_use_stop(secrets);
    }
    KINDS_EACH (controller, kind)
        reconciler_stop(kind);
    shards_close(controller);
    kinds_close(controller);
    return ok || err->kind == ERR_CANCELLED;
}

/* A standby is ready too, or a rolling update would wait for the leader that it has to end. */
static const char *why_not_ready(void *context)
{
    const Controller *controller = context;
    if (!controller->running)
        return "not running";
    const Err *failure = informer_failure(controller->releases->informer);
    return failure ? "cannot list Releases" : NULL;
}

static bool run_with_probes(Controller *controller, const ControllerOptions *options, Err *err)
{
    if (!options->metrics_address)
        return run_reconcilers(controller, options, err);
    Probes probes = {why_not_ready, controller};
    HttpServer *server = probes_start(options->metrics_address, &probes, err);
    if (!server)
        return false;
    Collector usage = {.collect = usage_collect};
    metrics_add_collector(&usage);
    bool ok = run_reconcilers(controller, options, err);
    metrics_remove_collector(&usage);
    http_server_stop(server);
    return ok;
}

bool controller_run(Kube *kube, const ControllerOptions *options, Err *err)
{
    Controller controller = {.kube = kube,
                             .watches = true,
                             .allow_file_sources = options->allow_file_sources,
                             .trusts_kubeconfigs = options->trust_kubeconfigs,
                             .shard_count = options->election.shards,
                             .multi_tenant = options->multi_tenant,
                             .cache = source_cache_open(options->cache_dir, err)};
    snprintf(controller.default_account, sizeof controller.default_account, "%s",
             str_or(options->default_account, "default"));
    bool ok = controller.cache && run_with_probes(&controller, options, err);
    source_cache_close(controller.cache);
    return ok;
}
