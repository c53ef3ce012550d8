#include "control/controller.h"
#include "base/log.h"
#include "cli/command.h"
#include "io/task.h"
#include "web/web.h"

static const Flag flags[] = {
    {"cache-dir", 0, FLAG_TEXT, OPTION(cache_dir), "DIR",
     .help = "Keep fetched sources here, and not in a temporary folder"},
    {"allow-kubeconfig-exec", 0, FLAG_BOOL, OPTION(allow_kubeconfig_exec),
     .help = "Let the kubeconfigs of Clusters run programs and name files, with the controller's "
             "rights"},
    {"multi-tenant", 0, FLAG_BOOL, OPTION(multi_tenant),
     .help = "Run every Release as a service account, and check references between namespaces"},
    {"default-service-account", 0, FLAG_TEXT, OPTION(default_account), "NAME",
     "With --multi-tenant, the account of a Release that names none", "default"},
    {"listen", 0, FLAG_TEXT, OPTION(listen), "ADDR",
     .help = "Take push webhooks at HOST:PORT or :PORT; port 0 takes any, and logs it"},
    {"allow-file-sources", 0, FLAG_BOOL, OPTION(allow_file_sources),
     .help = "Let a GitRepository read this machine's repositories by file:// URLs"},
    {"log-level", 0, FLAG_CHOICE, OPTION(log_level), "debug|info|warning|error",
     "The least severe messages to log", "info"},
    {0},
};

static LogLevel log_level_named(const char *name)
{
    if (str_eq(name, "debug"))
        return LOG_DEBUG;
    if (str_eq(name, "warning"))
        return LOG_WARN;
    return str_eq(name, "error") ? LOG_ERROR : LOG_INFO;
}

static Outcome run(const Options *options)
{
    log_configure(log_level_named(options->log_level), true);
    Err err;
    KubeConfig config = {0};
    if (!kube_config_load(&options->kube, &config, &err))
        return outcome_of_error(&err);
    Kube *kube = kube_new(&config);
    ControllerOptions settings = {.cache_dir = str_or(options->cache_dir, NULL),
                                  .allow_file_sources = options->allow_file_sources,
                                  .serve = str_empty(options->listen) ? NULL : web_serve,
                                  .serve_context = options->listen,
                                  .trust_kubeconfigs = options->allow_kubeconfig_exec,
                                  .multi_tenant = options->multi_tenant,
                                  .default_account = options->default_account};
    bool ok = controller_run(kube, &settings, &err) || task_cancelled();
    kube_free(kube);
    return ok ? OUTCOME_DONE : outcome_of_error(&err);
}

const Command controller_command = {
    .path = "controller",
    .usage = "[flags]",
    .summary = "Keep the cluster's Releases deployed",
    .description = "Reconcile the Releases, sources and Clusters of all namespaces until stopped. "
                   "It runs in a Pod or from a kubeconfig, and needs the CRDs that "
                   "'install --crds-only' makes.",
    .examples = "# Run against the current context, and keep sources between runs\n"
                "controller --cache-dir ~/.cache/convoy",
    .flags = {flags},
    .run = run,
};
