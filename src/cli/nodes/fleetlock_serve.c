#include "base/log.h"
#include "cli/flags/command.h"
#include "cli/flags/log.h"
#include "io/task.h"
#include "web/fleetlock_routes.h"

static const Flag flags[] = {
    {"listen", 0, FLAG_TEXT, OPTION(listen), "ADDR",
     "Serve at HOST:PORT or :PORT; port 0 takes any, and logs it", ":8080"},
    {"config", 0, FLAG_TEXT, OPTION(fleetlock.config), "FILE",
     .help = "The groups with their slots and schedules; read again when it changes"},
    {"slots", 0, FLAG_COUNT, OPTION(fleetlock.slots), "N",
     "Without --config, the slots of the one group, which is called default", "1"},
    {"hold", 0, FLAG_DURATION, OPTION(fleetlock.hold), "DURATION",
     "How long a call waits for its Node's drain before it is told to ask again", "50s"},
    {0},
};

static bool serve(FleetLock *lock, const Options *options, const char *namespace, Err *err)
{
    HttpServer *server = fleetlock_listen(lock, options->listen, err);
    if (!server)
        return false;
    log_info("serving FleetLock on %s, with Leases in namespace %s", http_server_address(server),
             namespace);
    task_sleep(NEVER);
    http_server_stop(server);
    return true;
}

static Outcome run(const Options *options)
{
    if (options->fleetlock.config && options_given(options, "slots"))
        return outcome_of_misuse("--slots is for a server without --config; set slots in the file");
    log_configure_from(options);
    Err err;
    KubeConfig config = {0};
    if (!kube_config_load(&options->kube, &config, &err))
        return outcome_of_error(&err);
    Kube *kube = kube_new(&config);
    FleetLockSettings settings = {.namespace = kube_config(kube)->namespace,
                                  .config_file = options->fleetlock.config,
                                  .slots = (int64_t)options->fleetlock.slots,
                                  .hold = options->fleetlock.hold};
    FleetLock *lock = fleetlock_start(kube, &settings, &err);
    bool ok = lock && serve(lock, options, settings.namespace, &err);
    if (lock)
        fleetlock_stop(lock);
    kube_free(kube);
    return ok ? OUTCOME_DONE : outcome_of_error(&err);
}

const Command fleetlock_serve_command = {
    .path = "fleetlock serve",
    .usage = "[--config FILE] [flags]",
    .summary = "Hand out reboot slots to Zincati",
    .description = "Answer the FleetLock protocol until stopped. A machine gets a slot inside its "
                   "group's windows, once its Node is cordoned and drained. Slots are kept on "
                   "Leases, so any number of replicas may run.",
    .examples = "# One machine at a time\n"
                "fleetlock serve -n kube-system\n"
                "fleetlock serve -n kube-system --config groups.yaml --listen :8080",
    .flags = {flags, namespace_flags, log_flags},
    .run = run,
};
