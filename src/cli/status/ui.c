#include "cli/flags/command.h"
#include "web/dashboard/routes.h"

typedef struct {
    Args args;
    int64_t port;
    bool allow_file_sources;
} Options;

static const Flag flags[] = {
    {"port", 0, FLAG_INTEGER, OPTION(port), "PORT", "The port on 127.0.0.1; 0 takes any", "0"},
    {"namespace", 'n', FLAG_TEXT, ARG(kube.namespace), "NAMESPACE",
     .help = "Show only this namespace, in place of all that you may read"},
    {"allow-file-sources", 0, FLAG_BOOL, OPTION(allow_file_sources),
     .help = "Let diffs and graphs come from file: URLs, which are read on this machine"},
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
    Err err;
    AUTO_CONNECTION Connection connection = {0};
    if (!args_connect(args, &connection, &err))
        return outcome_of_error(&err);
    Answerer answerer = {connection.kube, &args->kube,
                         .allow_file_sources = options->allow_file_sources};
    return dashboard_run(&answerer, (int)options->port, announce, &err) ? OUTCOME_DONE
                                                                        : outcome_of_error(&err);
}

const Command ui_command = {
    .path = "ui",
    .usage = "[--port PORT] [-n NAMESPACE] [flags]",
    .summary = "Watch Releases, windows, updates and node cycles in a browser",
    .description = "Serve the dashboard on loopback until stopped, and print an address that "
                   "admits one browser. It reads with your credentials and changes nothing: for "
                   "each action it shows the command.",
    .examples = "ui\n"
                "# One namespace, on a port that an SSH tunnel forwards\n"
                "ui -n shop --port 8765",
    .flags = {FLAGS(flags)},
    .options_size = sizeof(Options),
    .run = run,
};
