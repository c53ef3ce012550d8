#include "cli/commands.h"
#include "cli/term/output.h"

static Outcome run(const Args *args)
{
    if (args_want_json(args)) {
        AUTO_JSON json_t *result = json_pack("{ss}", "version", CONVOY_VERSION);
        output_json(result);
    } else {
        output_line("convoy %s", CONVOY_VERSION);
    }
    return OUTCOME_DONE;
}

const Command version_command = {
    .path = "version",
    .usage = "[flags]",
    .summary = "Print convoy's version",
    .description = "Print convoy's version. No cluster is asked.",
    .examples = "version -o json",
    .flags = {FLAGS(output_flags)},
    .run = run,
};
