#include "cli/deploy/preview.h"
#include "cli/flags/command.h"
#include "manifest/yaml/yaml.h"

typedef struct {
    RunOptions run;
    PreviewOptions preview;
} Options;

static const Flag flags[] = {
    {"allow-file-sources", 0, FLAG_BOOL, OPTION(preview.allow_file_sources),
     .help = "Let the Release's sources be file: URLs, which are read on this machine"},
    {0},
};

static Outcome run(const Args *args)
{
    const Options *options = (const Options *)args;
    Err err;
    AUTO_RUNNER Runner runner = {0};
    if (!runner_open(&runner, &options->run, LIVE_SNAPSHOT, &err))
        return preview_show(&runner, gate_of_error(&err), PREVIEW_DIFF);
    AUTO_JSON json_t *release = release_get(&runner.connection, args->name, &err);
    if (!release)
        return preview_show(&runner, connection_failure(&runner.connection, &err), PREVIEW_DIFF);
    return preview_show_release(&runner, release, &options->preview, PREVIEW_DIFF);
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
    .flags = {FLAGS(namespace_flags), FLAGS(flags), FLAGS_AT(rerender_flags, preview.rerender),
              FLAGS_AT(mass_prune_flags, preview.allow_mass_prune), FLAGS(timeout_flags),
              FLAGS(output_flags)},
    .options_size = sizeof(Options),
    .compares = true,
    .run = run,
};

static void print_manifests(const Args *args, json_t *manifests)
{
    if (args_want_json(args)) {
        AUTO_JSON json_t *list =
            json_pack("{sssssO}", "apiVersion", "v1", "kind", "List", "items", manifests);
        output_json(list);
        return;
    }
    AUTO_TEXT Text text = {0};
    for (size_t i = 0; i < json_array_size(manifests); i++) {
        buf_adds(&text.buf, "---\n");
        yaml_write(json_array_get(manifests, i), &text.buf);
    }
    output_write(stdout, &text);
}

static Outcome run_preview(const Args *args)
{
    const Options *options = (const Options *)args;
    Err err;
    AUTO_RUNNER Runner runner = {0};
    if (!runner_open(&runner, &options->run, LIVE_SNAPSHOT, &err))
        return outcome_of_error(&err);
    PreviewOptions how = options->preview;
    how.manifests = true;
    AUTO_JSON json_t *release = release_get(&runner.connection, args->name, &err);
    Gate gate = release ? gate_go() : connection_failure(&runner.connection, &err);
    AUTO_JSON json_t *manifests =
        release ? release_preview(runner.connection.target, release, &how, &gate) : NULL;
    if (task_cancelled())
        gate = connection_cut_short(&runner.connection, "the source is not rendered yet");
    else if (manifests)
        print_manifests(args, manifests);
    return outcome_of_gate(&gate);
}

const Command release_preview_command = {
    .path = "release preview",
    .usage = "NAME [flags]",
    .summary = "Print the objects that a sync of a Release would apply",
    .description =
        "Fetch and render a Release's source on this machine, as `release diff` does, and "
        "print its objects and hooks after mutations. The values of Secrets are masked. "
        "Nothing is changed, and no controller is needed.",
    .examples = "release preview web -n shop",
    .name = NAME_REQUIRED,
    .flags = {FLAGS(namespace_flags), FLAGS(flags), FLAGS_AT(rerender_flags, preview.rerender),
              FLAGS(timeout_flags), FLAGS(output_flags)},
    .options_size = sizeof(Options),
    .run = run_preview,
};
