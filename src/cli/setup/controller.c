#include "control/controller.h"
#include "base/dns.h"
#include "cli/flags/command.h"
#include "cli/flags/log.h"
#include "cli/nodes/cycling_flags.h"
#include "control/runtime/notifier.h"
#include "io/task.h"
#include "kube/minimum.h"
#include "web/web.h"

typedef struct {
    Args args;
    ControllerOptions controller;
    NotifyOptions notify;
    CyclingFlags cycling;
    LogFlags log;
    const char *listen;
    bool leader_elect;
} Options;

static const Flag flags[] = {
    {"cache-dir", 0, FLAG_TEXT, OPTION(controller.cache_dir), "DIR",
     .help = "Keep fetched sources here, and not in a temporary folder"},
    {"allow-kubeconfig-exec", 0, FLAG_BOOL, OPTION(controller.trust_kubeconfigs),
     .help = "Let the kubeconfigs of Clusters run programs and name files, with the controller's "
             "rights"},
    {"multi-tenant", 0, FLAG_BOOL, OPTION(controller.multi_tenant),
     .help = "Run every Release as a service account, and check references between namespaces"},
    {"default-service-account", 0, FLAG_TEXT, OPTION(controller.default_account), "NAME",
     "With --multi-tenant, the account of a Release that names none", "default"},
    {"listen", 0, FLAG_TEXT, OPTION(listen), "ADDR",
     .help = "Take push webhooks at HOST:PORT or :PORT; port 0 takes any, and logs it"},
    {"metrics-listen", 0, FLAG_TEXT, OPTION(controller.metrics_address), "ADDR",
     .help = "Serve /metrics, /healthz and /readyz at HOST:PORT or :PORT"},
    {"allow-file-sources", 0, FLAG_BOOL, OPTION(controller.allow_file_sources),
     .help = "Let a GitRepository read this machine's repositories by file:// URLs"},
    {0},
};

static const Flag election_flags[] = {
    {"leader-elect", 0, FLAG_BOOL, OPTION(leader_elect),
     .help = "Work only while holding a Lease, so that replicas can stand by"},
    {"shards", 0, FLAG_COUNT, OPTION(controller.election.shards), "N",
     .help = "Divide Clusters into N shards, which the replicas share; implies --leader-elect"},
    {"lease-name", 0, FLAG_TEXT, OPTION(controller.election.name), "NAME",
     "What the Leases' names begin with", "convoy"},
    {"lease-namespace", 0, FLAG_TEXT, OPTION(controller.election.namespace), "NAME",
     .help = "Where they are, if not in the namespace of the Pod or the kubeconfig"},
    {"lease-duration", 0, FLAG_DURATION, OPTION(controller.election.duration), "DURATION",
     "How long a dead replica's work waits", "15s"},
    {0},
};

static const Flag notify_flags[] = {
    {"notify-slack", 0, FLAG_TEXT, OPTION(notify.slack_file), "FILE",
     .help = "Post notifications to the Slack webhook whose URL is in this file"},
    {"notify-webhook", 0, FLAG_TEXT, OPTION(notify.webhook_file), "FILE",
     .help = "Post them as JSON to the URL in this file"},
    {"notify-on", 0, FLAG_TEXT, OPTION(notify.categories), "CATEGORIES",
     "What those two get, of failure, rollback, guard, finished and approval",
     "failure,rollback,guard"},
    {"notify-routes", 0, FLAG_TEXT, OPTION(notify.routes_file), "FILE",
     .help = "More receivers, each for some namespaces, labels or categories"},
    {"notify-as", 0, FLAG_TEXT, OPTION(notify.sender), "NAME",
     .help = "What to call this controller in those messages"},
    {0},
};

static bool election_check(const LeaseOptions *election, Err *err)
{
    enum { LONGEST_LEASE_NAME = 40 };
    if (!is_dns_label(election->name) || strlen(election->name) > LONGEST_LEASE_NAME)
        return err_input(err, "--lease-name: use up to %d lower-case letters, digits and inner '-'",
                         LONGEST_LEASE_NAME);
    if (election->shards > MOST_SHARDS)
        return err_input(err, "--shards: at most %d", MOST_SHARDS);
    return (election->duration >= SECOND && election->duration <= HOUR) ||
           err_input(err, "--lease-duration: must be from 1s to 1h");
}

static bool cycle_nodes(Kube *kube, const void *options, Err *err)
{
    return cycling_run(kube, options, err);
}

static Outcome run(const Args *args)
{
    const Options *options = (const Options *)args;
    log_configure_from(&options->log);
    Err err;
    CyclingOptions cycling;
    ControllerOptions settings = options->controller;
    AUTO_CONNECTION Connection connection = {0};
    if (!election_check(&settings.election, &err) ||
        !cycling_options_read(args, options->cycling, &cycling, &err) ||
        !args_connect(args, &connection, &err))
        return outcome_of_error(&err);
    settings.cache_dir = str_or(settings.cache_dir, NULL);
    settings.metrics_address = str_or(settings.metrics_address, NULL);
    settings.serve = str_empty(options->listen) ? NULL : web_serve;
    settings.serve_context = options->listen;
    settings.lead = cycle_nodes;
    settings.lead_context = &cycling;
    settings.election.namespace = str_or(settings.election.namespace, connection.namespace);
    settings.election.shards = settings.election.shards ?: options->leader_elect;
    NotifyOptions notify = {
        str_or(options->notify.slack_file, NULL), str_or(options->notify.webhook_file, NULL),
        str_or(options->notify.categories, NULL), str_or(options->notify.routes_file, NULL),
        str_or(options->notify.sender, NULL)};
    Notifier *notifier = notifier_start(&notify, &err);
    bool ok = notifier && kube_check_minimum(connection.kube, &err) &&
              (controller_run(connection.kube, &settings, &err) || task_cancelled());
    if (notifier)
        notifier_stop(notifier);
    return ok ? OUTCOME_DONE : outcome_of_error(&err);
}

const Command controller_command = {
    .path = "controller",
    .usage = "[flags]",
    .summary = "Keep the cluster's Releases deployed",
    .description = "Reconcile the Releases, sources and Clusters of all namespaces until stopped. "
                   "It runs in a Pod or from a kubeconfig, and needs the CRDs that "
                   "'install --crds-only' makes.",
    .examples = "# Run against the current context, with the sources in a folder of your choice\n"
                "controller --cache-dir ~/.cache/convoy",
    .flags = {FLAGS(flags), FLAGS(election_flags), FLAGS(notify_flags), FLAGS_AT(log_flags, log),
              FLAGS_AT(cloud_flags, cycling.options.cloud), FLAGS_AT(cycling_flags, cycling)},
    .options_size = sizeof(Options),
    .run = run,
};
