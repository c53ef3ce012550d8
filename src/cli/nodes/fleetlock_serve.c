#include "base/log.h"
#include "cli/flags/command.h"
#include "cli/flags/log.h"
#include "io/task.h"
#include "web/fleetlock_routes.h"

typedef struct {
    Args args;
    LogFlags log;
    const char *listen, *config;
    size_t slots;
    Millis hold;
} Options;

static const Flag flags[] = {
    {"listen", 0, FLAG_TEXT, OPTION(listen), "ADDR",
     "Serve at HOST:PORT or :PORT; port 0 takes any, and logs it", ":8080"},
    {"config", 0, FLAG_TEXT, OPTION(config), "FILE",
     .help = "The groups with their slots and schedules; read again when it changes"},
    {"slots", 0, FLAG_COUNT, OPTION(slots), "N",
     "Without --config, the slots of the one group, which is called default", "1"},
    {"hold", 0, FLAG_DURATION, OPTION(hold), "DURATION",
     "How long a call waits for its Node's drain before it is told to ask again", "50s"},
    {0},
};

static Outcome run(const Args *args)
{
    const Options *options = (const Options *)args;
    if (options->config && args_given(args, "slots"))
        return outcome_of_misuse("--slots is for a server without --config; set slots in the file");
    log_configure_from(&options->log);
    Err err;
    AUTO_CONNECTION Connection connection = {0};
    if (!args_connect(args, &connection, &err))
        return outcome_of_error(&err);
    FleetLockSettings settings = {.namespace = connection.namespace,
                                  .config_file = options->config,
                                  .slots = (int64_t)options->slots,
                                  .hold = options->hold};
    FleetLock *lock = fleetlock_start(connection.kube, &settings, &err);
    HttpServer *server = lock ? fleetlock_listen(lock, options->listen, &err) : NULL;
    if (server) {
        log_info("serving FleetLock on %s, with Leases in namespace %s",
                 http_server_address(server), settings.namespace);
        task_sleep(NEVER);
        http_server_stop(server);
    }
    if (lock)
        fleetlock_stop(lock);
    return server ? OUTCOME_DONE : outcome_of_error(&err);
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
    .flags = {FLAGS(flags), FLAGS(namespace_flags), FLAGS_AT(log_flags, log)},
    .options_size = sizeof(Options),
    .run = run,
};
