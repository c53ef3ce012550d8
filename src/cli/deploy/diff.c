#include "cli/deploy/inputs.h"
#include "cli/deploy/preview.h"
#include "cli/flags/command.h"

typedef InputOptions Options;

static Outcome run(const Args *args)
{
    const Options *options = (const Options *)args;
    AUTO_RUNNER Runner runner = {0};
    return preview_show(&runner, inputs_prepare(&runner, options, LIVE_SNAPSHOT), PREVIEW_DIFF);
}

const Command diff_command = {
    .path = "diff",
    .usage = INPUT_USAGE,
    .summary = "Show what apply would change",
    .description = "Show, by wave and by field, what apply would create, change, prune and keep, "
                   "and whether a guard would stop it. Nothing is changed, and the values of "
                   "Secrets are masked. Fields that others have added are named; apply leaves "
                   "them, so they are no change.\n\n"
                   "The exit code is 0 if nothing would change, 1 if something would, 3 if a guard "
                   "would stop it, and 2 after an error.",
    .examples = "# Compare an overlay with the cluster\n"
                "diff shop -n shop -k overlays/prod",
    .name = NAME_REQUIRED,
    .flags = {FLAGS(namespace_flags), FLAGS_AT(content_flags, content),
              FLAGS_AT(input_flags, policy), FLAGS_AT(ignore_flags, ignored),
              FLAGS_AT(deletion_flags, policy), FLAGS_AT(mass_prune_flags, policy.allow_mass_prune),
              FLAGS_AT(hook_flags, policy), FLAGS_AT(rerender_flags, rerender),
              FLAGS_AT(schedule_flags, schedule), FLAGS(timeout_flags), FLAGS(output_flags)},
    .options_size = sizeof(Options),
    .compares = true,
    .run = run,
};
