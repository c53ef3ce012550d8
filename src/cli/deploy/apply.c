#include "cli/deploy/deploy.h"
#include "cli/deploy/inputs.h"
#include "cli/deploy/preview.h"
#include "cli/flags/command.h"

typedef InputOptions Options;

static const Flag flags[] = {
    {"rollback", 0, FLAG_CHOICE, OPTION(rollback), "never|on-wave-failure|on-release-failure",
     "When to go back to the last healthy render", "never"},
    {0},
};

static Outcome run(const Args *args)
{
    const Options *options = (const Options *)args;
    AUTO_RUNNER Runner runner = {0};
    Gate gate =
        inputs_prepare(&runner, options, options->run.dry_run ? LIVE_SNAPSHOT : LIVE_NAMESPACES);
    if (gate.answer == GATE_GO)
        gate = runner_owner_gate(&runner);
    if (options->run.dry_run)
        return preview_show(&runner, gate, PREVIEW_DRY_RUN);
    if (gate.answer == GATE_GO)
        gate = deploy(&runner, "Applying");
    AUTO_BUF Buf summary = {0};
    buf_addf(&summary, "%s applied: ", args->name);
    if (gate.answer == GATE_GO)
        runner_summarize(&runner, &summary);
    return runner_finish(&runner, &gate, buf_text(&summary));
}

const Command apply_command = {
    .path = "apply",
    .usage = INPUT_USAGE,
    .summary = "Deploy manifests, a kustomization or a chart",
    .description =
        "Deploy content under NAME, wave by wave; delete what NAME no longer has; and "
        "wait until everything is healthy. It needs no CRD and no controller. Gates "
        "between waves hold even with --wait=false.\n\n"
        "A change starts only inside the windows of the content's fleet.yaml, or of --cron and "
        "--duration, and only if a --timeout that is given fits. Otherwise the exit code is 4.",
    .examples = "# Deploy a folder of manifests\n"
                "apply shop -n shop -f manifests/ --create-namespace\n"
                "# Deploy a chart, and allow it ten minutes\n"
                "apply db -n shop --chart charts/db --values prod.yaml --timeout 10m\n"
                "# Go back to what ran before, unless this becomes healthy\n"
                "apply shop -n shop -f manifests/ --rollback on-release-failure\n"
                "# Deploy tonight\n"
                "apply shop -f manifests/ --cron \"0 22 * * *\" --duration 2h --wait-for-window",
    .name = NAME_REQUIRED,
    .flags = {FLAGS(namespace_flags), FLAGS_AT(content_flags, content),
              FLAGS_AT(input_flags, policy), FLAGS_AT(ignore_flags, ignored),
              FLAGS_AT(deletion_flags, policy), FLAGS_AT(mass_prune_flags, policy.allow_mass_prune),
              FLAGS_AT(hook_flags, policy), FLAGS(flags), FLAGS_AT(rerender_flags, rerender),
              FLAGS_AT(schedule_flags, schedule), FLAGS(window_flags),
              FLAGS_AT(wait_flags, run.wait), FLAGS_AT(dry_run_flags, run.dry_run),
              FLAGS(timeout_flags), FLAGS(output_flags)},
    .options_size = sizeof(Options),
    .run = run,
};
