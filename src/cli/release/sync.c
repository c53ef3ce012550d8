#include "cli/release/request.h"

typedef struct {
    RunOptions run;
    bool rerender, allow_mass_prune;
} Options;

static Outcome run(const Args *args)
{
    const Options *options = (const Options *)args;
    Err err;
    AUTO_CONNECTION Connection connection = {0};
    if (!window_flags_check(&options->run, &err) || !args_connect(args, &connection, &err))
        return outcome_of_error(&err);
    Request request = request_of(&connection, &options->run);
    return request_report(&request,
                          request_sync(&request, options->rerender, options->allow_mass_prune));
}

const Command release_sync_command = {
    .path = "release sync",
    .usage = "NAME [flags]",
    .summary = "Have the controller sync a Release now",
    .description = "Ask the controller to fetch a Release's source and sync it now, and follow it "
                   "until it is ready or has failed. This is also what starts a Release whose "
                   "syncPolicy.automatic is false. Leaving early does not stop the sync. The exit "
                   "code is 4 if its window is closed.",
    .examples = "# Deploy what was just pushed\n"
                "release sync web -n shop\n"
                "# Deploy a fix outside the window\n"
                "release sync web -n shop --ignore-window --reason \"checkout is down\"",
    .name = NAME_REQUIRED,
    .flags = {FLAGS(namespace_flags), FLAGS_AT(wait_flags, run.wait),
              FLAGS_AT(rerender_flags, rerender), FLAGS_AT(mass_prune_flags, allow_mass_prune),
              FLAGS(window_flags), FLAGS(timeout_flags)},
    .options_size = sizeof(Options),
    .run = run,
};
