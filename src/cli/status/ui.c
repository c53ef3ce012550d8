#include "cli/flags/command.h"
#include "cli/setup/install_objects.h"
#include "io/probes.h"
#include "nodes/spec.h"
#include "web/dashboard/routes.h"

typedef struct {
    Args args;
    int64_t port;
    const char *metrics_address;
    DashboardOptions dashboard;
} Options;

static const Flag flags[] = {
    {"port", 0, FLAG_INTEGER, OPTION(port), "PORT", "The port on 127.0.0.1; 0 takes any", "0"},
    {"namespace", 'n', FLAG_TEXT, ARG(kube.namespace), "NAMESPACE",
     .help = "Show only this namespace, in place of all that you may read"},
    {"read-only", 0, FLAG_BOOL, OPTION(dashboard.settings.read_only),
     .help = "Take no actions, and show the command for each"},
    {"allow-file-sources", 0, FLAG_BOOL, OPTION(dashboard.settings.allow_file_sources),
     .help = "Let diffs and graphs come from file: URLs, which are read on this machine"},
    {"controller-namespace", 0, FLAG_TEXT, OPTION(dashboard.settings.controller_namespace),
     "NAMESPACE", "Where the controller's Leases are", INSTALL_NAMESPACE},
    {"cycle-namespace", 0, FLAG_TEXT, OPTION(dashboard.settings.cycle_namespace), "NAMESPACE",
     "Where new CycleNodeRequests go", CYCLE_DEFAULT_NAMESPACE},
    {"socket", 0, FLAG_TEXT, OPTION(dashboard.socket), "PATH",
     .help = "Serve oauth2-proxy on this Unix socket, and act as each person that it signs in"},
    {"oidc-username-claim", 0, FLAG_TEXT, OPTION(dashboard.claims.username_claim), "CLAIM",
     "With --socket: the claim that is the user's name", "email"},
    {"oidc-username-prefix", 0, FLAG_TEXT, OPTION(dashboard.claims.username_prefix), "TEXT",
     .help = "With --socket: what goes before that name"},
    {"oidc-groups-claim", 0, FLAG_TEXT, OPTION(dashboard.claims.groups_claim), "CLAIM",
     "With --socket: the claim that has the user's groups", "groups"},
    {"oidc-groups-prefix", 0, FLAG_TEXT, OPTION(dashboard.claims.groups_prefix), "TEXT",
     .help = "With --socket: what goes before each group"},
    {"metrics-listen", 0, FLAG_TEXT, OPTION(metrics_address), "ADDR",
     .help = "Serve /metrics, /healthz and /readyz at HOST:PORT or :PORT"},
    {0},
};

static void announce(const char *url, bool first)
{
    output_line("%s\n  %s",
                first
                    ? "The dashboard is at this address, which admits one browser. Ctrl-C ends it."
                    : "A browser has signed in. For another:",
                url);
}

static Outcome run(const Args *args)
{
    const Options *options = (const Options *)args;
    if (options->port < 0 || options->port > UINT16_MAX)
        return outcome_of_misuse("--port must be from 0 to %d", UINT16_MAX);
    if (options->dashboard.socket && (args_given(args, "port") || args->kube.as))
        return outcome_of_misuse("--socket goes with neither --port nor --as");
    Err err;
    AUTO_CONNECTION Connection connection = {0};
    Probes probes = {0};
    HttpServer *prober = NULL;
    if (!args_connect(args, &connection, &err) ||
        (options->metrics_address &&
         !(prober = probes_start(options->metrics_address, &probes, &err))))
        return outcome_of_error(&err);
    DashboardOptions dashboard = options->dashboard;
    dashboard.settings.flags = &args->kube;
    dashboard.port = (int)options->port;
    dashboard.announce = announce;
    bool ok = dashboard_run(connection.kube, &dashboard, &err);
    if (prober)
        http_server_stop(prober);
    return ok ? OUTCOME_DONE : outcome_of_error(&err);
}

const Command ui_command = {
    .path = "ui",
    .usage = "[--port PORT] [-n NAMESPACE] [flags]",
    .summary = "Watch and act on Releases, updates and node cycles in a browser",
    .description = "Serve the dashboard on loopback until stopped, and print an address that "
                   "admits one browser. It reads and acts with your credentials, and asks before "
                   "each action. With --socket it is shared by a team, as the chart runs it.",
    .examples = "ui\n"
                "# One namespace, on a port that an SSH tunnel forwards\n"
                "ui -n shop --port 8765",
    .flags = {FLAGS(flags)},
    .options_size = sizeof(Options),
    .run = run,
};
