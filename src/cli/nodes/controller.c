#include "cli/flags/cloud.h"
#include "cli/flags/command.h"
#include "cli/flags/log.h"
#include "cli/nodes/cycling_flags.h"
#include "cli/term/output.h"
#include "io/file.h"
#include "io/probes.h"

#define POD_NAMESPACE_FILE "/var/run/secrets/kubernetes.io/serviceaccount/namespace"

static const Flag flags[] = {
    {"namespace", 'n', FLAG_TEXT, OPTION(kube.namespace), "NAME",
     .help = "Where the CycleNodeRequests are; by default kube-system"},
    {"address", 0, FLAG_TEXT, OPTION(cycling.address), "ADDR",
     "Serve /metrics, /healthz and /readyz here; 0 is nowhere", ":8080"},
    {"debug", 'd', FLAG_BOOL, OPTION(cycling.debug), .help = "Log more"},
    {"version", 0, FLAG_BOOL, OPTION(cycling.version), .help = "Show the version"},
    {0},
};

static bool serve(const Options *options, CyclingOptions *cycling, Err *err)
{
    /* Cyclops keeps its lock beside its own Pod, and its Role allows no other place. */
    AUTO_BUF Buf own_namespace = {0};
    if (!options_given(options, "lock-namespace") && !getenv("CYCLOPS_LOCK_NAMESPACE") &&
        getenv("KUBERNETES_SERVICE_HOST") &&
        file_read(POD_NAMESPACE_FILE, KIB, &own_namespace, err) && own_namespace.len > 0)
        cycling->lock_namespace = str_trim(own_namespace.data);
    cycling->always_locks = true;
    KubeConfig config = {0};
    if (!kube_config_load(&options->kube, &config, err))
        return false;
    Kube *kube = kube_new(&config);
    Probes probes = {0};
    bool listens = !str_eq(options->cycling.address, "0");
    HttpServer *server = listens ? probes_start(options->cycling.address, &probes, err) : NULL;
    bool ok = (server || !listens) && cycling_run(kube, cycling, err);
    if (server)
        http_server_stop(server);
    kube_free(kube);
    return ok;
}

static Outcome run(const Options *options)
{
    if (options->cycling.version) {
        output_line("convoy %s", CONVOY_VERSION);
        return OUTCOME_DONE;
    }
    Options merged = *options;
    CyclingOptions cycling;
    Err err;
    if (!flags_from_cyclops_variables(flags, &merged, &err) ||
        !cycling_options_read(&merged, &cycling, &err))
        return outcome_of_error(&err);
    if (merged.cycling.debug)
        merged.log_level = "debug";
    log_configure_from(&merged);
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
    .flags = {flags, cloud_flags, cycling_flags, log_flags, cycling_unused_flags},
    .run = run,
};
