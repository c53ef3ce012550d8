#include "cli/flags/command.h"
#include "cli/flags/log.h"
#include "cli/nodes/cycling_flags.h"
#include "io/file.h"
#include "io/probes.h"

#define POD_NAMESPACE_FILE "/var/run/secrets/kubernetes.io/serviceaccount/namespace"

typedef struct {
    Args args;
    CyclingFlags cycling;
    LogFlags log;
    const char *address;
    bool debug, version;
} Options;

static const Flag flags[] = {
    {"namespace", 'n', FLAG_TEXT, ARG(kube.namespace), "NAME",
     .help = "Where the CycleNodeRequests are; by default kube-system"},
    {"address", 0, FLAG_TEXT, OPTION(address), "ADDR",
     "Serve /metrics, /healthz and /readyz here; 0 is nowhere", ":8080"},
    {"debug", 'd', FLAG_BOOL, OPTION(debug), .help = "Log more"},
    {"version", 0, FLAG_BOOL, OPTION(version), .help = "Show the version"},
    {0},
};

/* Cyclops's fixed waits, which are accepted and have no effect. */
static const Flag ignored_flags[] = {
    {"delete-cnr-requeue", 0, FLAG_DURATION, .offset = NOWHERE},
    {"cnr-scale-up-wait", 0, FLAG_DURATION, .offset = NOWHERE},
    {"cnr-transition-duration", 0, FLAG_DURATION, .offset = NOWHERE},
    {"cns-transition-duration", 0, FLAG_DURATION, .offset = NOWHERE},
    {"cns-waiting-pods-requeue", 0, FLAG_DURATION, .offset = NOWHERE},
    {"cns-removing-labels-pods-requeue", 0, FLAG_DURATION, .offset = NOWHERE},
    {"cns-draining-pods-requeue", 0, FLAG_DURATION, .offset = NOWHERE},
    {"node-controller-reconcile-concurrency", 0, FLAG_INTEGER, .offset = NOWHERE},
    {0},
};

static bool serve(const Options *options, CyclingOptions *cycling, Err *err)
{
    /* Cyclops keeps its lock beside its own Pod, and its Role allows no other place. */
    AUTO_BUF Buf own_namespace = {0};
    if (!args_given(&options->args, "lock-namespace") && !getenv("CYCLOPS_LOCK_NAMESPACE") &&
        getenv("KUBERNETES_SERVICE_HOST") &&
        file_read(POD_NAMESPACE_FILE, KIB, &own_namespace, err) && own_namespace.len > 0)
        cycling->lock_namespace = str_trim(own_namespace.data);
    cycling->always_locks = true;
    AUTO_CONNECTION Connection connection = {0};
    if (!args_connect(&options->args, &connection, err))
        return false;
    Probes probes = {0};
    bool listens = !str_eq(options->address, "0");
    HttpServer *server = listens ? probes_start(options->address, &probes, err) : NULL;
    bool ok = (server || !listens) && cycling_run(connection.kube, cycling, err);
    if (server)
        http_server_stop(server);
    return ok;
}

static Outcome run(const Args *args)
{
    const Options *options = (const Options *)args;
    if (options->version) {
        output_line("convoy %s", CONVOY_VERSION);
        return OUTCOME_DONE;
    }
    Options merged = *options;
    CyclingOptions cycling;
    Err err;
    if (!flags_from_cyclops_variables(args, flags, &merged, &err) ||
        !cycling_options_read(args, merged.cycling, &cycling, &err))
        return outcome_of_error(&err);
    if (merged.debug)
        merged.log.level = "debug";
    log_configure_from(&merged.log);
    return serve(&merged, &cycling, &err) ? OUTCOME_DONE : outcome_of_error(&err);
}

const Command nodes_controller_command = {
    .path = "nodes controller",
    .program = "cyclops",
    .usage = "[flags]",
    .summary = "Cycle nodes, and nothing else",
    .description = "Carry out CycleNodeRequests until stopped, in place of Cyclops and with its "
                   "flags, CRDs and RBAC. Each flag may also be given as CYCLOPS_ITS_NAME. "
                   "'controller' does the same beside its other work.",
    .examples = "# Cycle the machines of AWS Auto Scaling groups\n"
                "nodes controller --delete-cnr\n"
                "# Or those of any other provider\n"
                "nodes controller --cloud-provider http --cloud-url https://machines.example.com",
    .flags = {FLAGS(flags), FLAGS_AT(cloud_flags, cycling.options.cloud),
              FLAGS_AT(cycling_flags, cycling), FLAGS_AT(log_flags, log), FLAGS(ignored_flags)},
    .options_size = sizeof(Options),
    .run = run,
};
