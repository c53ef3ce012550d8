#include "control/controller.h"
#include "base/dns.h"
#include "cli/flags/cloud.h"
#include "cli/flags/command.h"
#include "cli/flags/log.h"
#include "cli/nodes/cycling_flags.h"
#include "control/runtime/notifier.h"
#include "io/task.h"
#include "kube/minimum.h"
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
    {"metrics-listen", 0, FLAG_TEXT, OPTION(metrics_listen), "ADDR",
     .help = "Serve /metrics, /healthz and /readyz at HOST:PORT or :PORT"},
    {"allow-file-sources", 0, FLAG_BOOL, OPTION(allow_file_sources),
     .help = "Let a GitRepository read this machine's repositories by file:// URLs"},
    {0},
};

static const Flag election_flags[] = {
    {"leader-elect", 0, FLAG_BOOL, OPTION(leader_elect),
     .help = "Work only while holding a Lease, so that replicas can stand by"},
    {"shards", 0, FLAG_COUNT, OPTION(shards), "N",
     .help = "Divide Clusters into N shards, which the replicas share; implies --leader-elect"},
    {"lease-name", 0, FLAG_TEXT, OPTION(lease_name), "NAME", "What the Leases' names begin with",
     "convoy"},
    {"lease-namespace", 0, FLAG_TEXT, OPTION(lease_namespace), "NAME",
     .help = "Where they are, if not in the namespace of the Pod or the kubeconfig"},
    {"lease-duration", 0, FLAG_DURATION, OPTION(lease_duration), "DURATION",
     "How long a dead replica's work waits", "15s"},
    {0},
};

static const Flag notify_flags[] = {
    {"notify-slack", 0, FLAG_TEXT, OPTION(notify_slack), "FILE",
     .help = "Post failures, rollbacks and guards to the Slack webhook whose URL is in this file"},
    {"notify-webhook", 0, FLAG_TEXT, OPTION(notify_webhook), "FILE",
     .help = "Post them as JSON to the URL in this file"},
    {"notify-as", 0, FLAG_TEXT, OPTION(notify_as), "NAME",
     .help = "What to call this controller in those messages"},
    {0},
};

static bool election_check(const Options *options, Err *err)
{
    enum { LONGEST_LEASE_NAME = 40 };
    if (!is_dns_label(options->lease_name) || strlen(options->lease_name) > LONGEST_LEASE_NAME)
        return err_input(err, "--lease-name: use up to %d lower-case letters, digits and inner '-'",
                         LONGEST_LEASE_NAME);
    if (options->shards > MOST_SHARDS)
        return err_input(err, "--shards: at most %d", MOST_SHARDS);
    return (options->lease_duration >= SECOND && options->lease_duration <= HOUR) ||
           err_input(err, "--lease-duration: must be from 1s to 1h");
}

static bool cycle_nodes(Kube *kube, const void *options, Err *err)
{
    return cycling_run(kube, options, err);
}

static Outcome run(const Options *options)
{
    log_configure_from(options);
    Err err;
    KubeConfig config = {0};
    CyclingOptions cycling;
    if (!election_check(options, &err) || !cycling_options_read(options, &cycling, &err) ||
        !kube_config_load(&options->kube, &config, &err))
        return outcome_of_error(&err);
    Kube *kube = kube_new(&config);
    ControllerOptions settings = {.cache_dir = str_or(options->cache_dir, NULL),
                                  .allow_file_sources = options->allow_file_sources,
                                  .serve = str_empty(options->listen) ? NULL : web_serve,
                                  .serve_context = options->listen,
                                  .lead = cycle_nodes,
                                  .lead_context = &cycling,
                                  .metrics_address = str_or(options->metrics_listen, NULL),
                                  .trust_kubeconfigs = options->allow_kubeconfig_exec,
                                  .multi_tenant = options->multi_tenant,
                                  .default_account = options->default_account};
    settings.election = (LeaseOptions){
        str_or(options->lease_namespace, kube_config(kube)->namespace), options->lease_name,
        options->shards ?: options->leader_elect, options->lease_duration};
    NotifyOptions notify = {str_or(options->notify_slack, NULL),
                            str_or(options->notify_webhook, NULL),
                            str_or(options->notify_as, NULL)};
    Notifier *notifier = notifier_start(&notify, &err);
    bool ok = notifier && kube_check_minimum(kube, &err) &&
              (controller_run(kube, &settings, &err) || task_cancelled());
    if (notifier)
        notifier_stop(notifier);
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
    .flags = {flags, election_flags, notify_flags, log_flags, cloud_flags, cycling_flags},
    .run = run,
};
