#include "graph/update.h"
#include "cli/release/request.h"

typedef struct {
    RunOptions run;
    const char *to;
} Options;

static const Flag flags[] = {
    {"to", 0, FLAG_TEXT, OPTION(to), "VERSION",
     .help = "Allow every step up to this version, in place of the one that is on offer"},
    {0},
};

static Outcome run(const Args *args)
{
    const Options *options = (const Options *)args;
    if (options->to && !update_version(options->to))
        return outcome_of_misuse("--to: give a whole version, such as 2.1.0");
    Err err;
    AUTO_CONNECTION Connection connection = {0};
    if (!window_flags_check(&options->run, &err) || !args_connect(args, &connection, &err))
        return outcome_of_error(&err);
    Request request = request_of(&connection, &options->run);
    return request_report(&request, request_update(&request, update_version(options->to)));
}

const Command release_update_command = {
    .path = "release update",
    .usage = "NAME [--to VERSION] [flags]",
    .summary = "Have a Release take the update that its stream offers",
    .description = "Ask for the next version of a Release whose UpdateStream is not automatic, or "
                   "for another try at one that it has gone back from, and follow it until it is "
                   "healthy there. Barriers, rollouts, pauses and stages still hold. Leaving early "
                   "does not take the request back. The exit code is 4 if its window is closed.",
    .examples = "# Take what `convoy status web` shows\n"
                "release update web -n shop\n"
                "# Walk as far as 3.0.0, one edge at a time\n"
                "release update web -n shop --to 3.0.0",
    .name = NAME_REQUIRED,
    .flags = {FLAGS(namespace_flags), FLAGS(flags), FLAGS_AT(wait_flags, run.wait),
              FLAGS(window_flags), FLAGS(timeout_flags)},
    .options_size = sizeof(Options),
    .run = run,
};
