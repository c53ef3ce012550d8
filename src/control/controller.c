#include "control/controller.h"

#include "base/log.h"
#include "control/cluster.h"
#include "io/file.h"

#include <sys/resource.h>

void controller_kinds(Controller *controller, KindSlot kinds[KIND_COUNT])
{
    const KindSlot all[KIND_COUNT] = {{&controller->releases, &release_ops},
                                      {&controller->fleets, &fleet_ops},
                                      {&controller->templates, &template_ops},
                                      {&controller->update_streams, &update_stream_ops},
                                      {&controller->clusters, &cluster_ops},
                                      {&controller->git_repositories, &git_repository_ops},
                                      {&controller->helm_registries, &helm_registry_ops},
                                      {&controller->oci_registries, &oci_registry_ops},
                                      {&controller->local_rule_sets, &local_rule_set_ops},
                                      {&controller->rule_sets, &rule_set_ops}};
    memcpy(kinds, all, sizeof all);
}

/* Each remote cluster takes a socket, and the usual soft limit is 1,024. */
static void allow_many_sockets(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    limit.rlim_cur = MAX(limit.rlim_cur, MIN(limit.rlim_max, 65536));
    setrlimit(RLIMIT_NOFILE, &limit);
}

static bool run_reconcilers(Controller *controller, const ControllerOptions *options, Err *err)
{
    KindSlot kinds[KIND_COUNT];
    controller_kinds(controller, kinds);
    allow_many_sockets();
    for (size_t i = 0; i < COUNT(kinds); i++)
        *kinds[i].slot = reconciler_new(kinds[i].ops, controller, controller->kube);

    /* A Release must not be judged by half a picture of its neighbours. */
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT(kinds); i++) {
        ok = watch_ready((*kinds[i].slot)->watch, err);
        if (!ok && kinds[i].ops->optional &&
            (err->status == HTTP_NOT_FOUND || err->status == HTTP_FORBIDDEN)) {
            log_warn("going on without %s until they can be listed: %s",
                     kinds[i].ops->resource->plural, err->text);
            ok = true;
        }
        if (!ok && err->status == HTTP_NOT_FOUND)
            err_set(err, "the CRD is not installed; run `convoy install --crds-only`");
        if (!ok)
            err_wrap(err, "cannot list %s.%s", kinds[i].ops->resource->plural,
                     kinds[i].ops->resource->group);
    }
    if (ok) {
        for (size_t i = 0; i < COUNT(kinds); i++)
            reconciler_run(*kinds[i].slot);
        log_info("convoy %s is watching %s", CONVOY_VERSION, kube_config(controller->kube)->server);
        if (options->serve)
            ok = options->serve(controller, options->serve_context, err);
        else
            task_sleep(NEVER);
    }
    for (size_t i = 0; i < COUNT(kinds); i++)
        reconciler_stop(*kinds[i].slot);
    cluster_secrets_stop(controller);
    for (size_t i = 0; i < COUNT(kinds); i++)
        reconciler_free(*kinds[i].slot);
    return ok || err->kind == ERR_CANCELLED;
}

bool controller_run(Kube *kube, const ControllerOptions *options, Err *err)
{
    AUTO_FREE char *temporary = options->cache_dir ? NULL : dir_make_temp(NULL, err);
    const char *cache_dir = options->cache_dir ? options->cache_dir : temporary;
    Controller controller = {.kube = kube,
                             .allow_file_sources = options->allow_file_sources,
                             .trusts_kubeconfigs = options->trust_kubeconfigs,
                             .multi_tenant = options->multi_tenant,
                             .default_account = str_or(options->default_account, "default"),
                             .cache = cache_dir ? source_cache_open(cache_dir, err) : NULL};
    bool ok = controller.cache != NULL;
    if (ok) {
        controller.own_cluster = connection_to_own_cluster(kube, LIVE_CLUSTER);
        ok = run_reconcilers(&controller, options, err);
        connection_unref(controller.own_cluster);
        source_cache_close(controller.cache);
    }
    if (temporary)
        dir_remove(temporary);
    return ok;
}
