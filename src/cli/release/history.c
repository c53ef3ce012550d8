#include "sync/history.h"
#include "cli/deploy/runner.h"
#include "cli/flags/command.h"
#include "cli/status/status_view.h"

static Outcome run(const Options *options)
{
    Err err;
    AUTO_RUNNER Runner runner = {0};
    if (!runner_open(&runner, options, LIVE_SNAPSHOT, &err))
        return outcome_of_error(&err);
    Gate gate = runner_load(&runner);
    if (gate.answer != GATE_GO)
        return outcome_of_gate(&gate);
    AUTO_JSON json_t *history = history_list(runner.inventory);
    AUTO_TEXT Text out = output_text(stdout);
    if (options_want_json(options))
        output_json(history);
    else
        status_render_history(history, &out);
    output_write(stdout, &out);
    return OUTCOME_DONE;
}

const Command release_history_command = {
    .path = "release history",
    .usage = "NAME [flags]",
    .summary = "List the syncs that can be gone back to",
    .description = "List the remembered syncs of a Release, or of what apply deployed, newest "
                   "first; * marks the current one. The number, the render or the revision of each "
                   "can be given to rollback and pin as --to.",
    .examples = "release history web -n shop",
    .name = NAME_REQUIRED,
    .flags = {namespace_flags, timeout_flags, output_flags},
    .run = run,
};
