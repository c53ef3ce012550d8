#include "cli/deploy/preview.h"
#include "cli/flags/command.h"
#include "cli/kube/release.h"

static const Flag flags[] = {
    {"allow-file-sources", 0, FLAG_BOOL, OPTION(allow_file_sources),
     .help = "Let the Release's sources be file: URLs, which are read on this machine"},
    {0},
};

static Outcome run(const Options *options)
{
    Err err;
    AUTO_RUNNER Runner runner = {0};
    if (!runner_open(&runner, options, LIVE_SNAPSHOT, &err))
        return preview_show(&runner, gate_of_error(&err), PREVIEW_DIFF);
    AUTO_JSON json_t *release = release_get(&runner.connection, options->name, &err);
    if (!release)
        return preview_show(&runner, connection_failure(&runner.connection, &err), PREVIEW_DIFF);
    PreviewOptions asked = {.allow_file_sources = options->allow_file_sources,
                            .allow_mass_prune = options->allow_mass_prune,
                            .rerender = options->rerender};
    return preview_show_release(&runner, release, &asked, PREVIEW_DIFF);
}

const Command release_diff_command = {
    .path = "release diff",
    .usage = "NAME [flags]",
    .summary = "Show what a sync of a Release would change",
    .description =
        "Fetch and render a Release's source on this machine, and show what a sync would "
        "create, change, prune and keep, and whether a guard would stop it. It uses your "
        "credentials, as the Release's service account if that names one. Nothing is "
        "changed, and no controller is needed.\n\n"
        "The exit code is 0 if nothing would change, 1 if something would, 3 if a guard "
        "would stop it, and 2 after an error.",
    .examples = "# Look at what was pushed, before syncing it\n"
                "release diff web -n shop",
    .name = NAME_REQUIRED,
    .flags = {namespace_flags, flags, rerender_flags, mass_prune_flags, timeout_flags,
              output_flags},
    .compares = true,
    .run = run,
};
