#include "cli/commands.h"
#include "cli/term/output.h"

static Outcome run(const Options *options)
{
    if (options_want_json(options)) {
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
    .flags = {output_flags},
    .run = run,
};
