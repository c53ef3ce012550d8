#include "cli/command.h"
#include "cli/inputs.h"
#include "cli/preview.h"

static size_t count_unchanged(const Runner *runner)
{
    if (runner->changed.count == 0) {
        AUTO_JSON json_t *status = sync_status(runner->sync);
        return (size_t)json_int(status, "resources", 0);
    }
    AUTO_JSON json_t *objects = sync_objects(runner->sync);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(objects); i++) {
        const json_t *object = json_array_get(objects, i);
        count += !map_get(&runner->changed, json_text(object, "object")) &&
                 !str_eq(json_str(object, "state"), "Orphaned");
    }
    return count;
}

static void summarize(const Runner *runner, Buf *out)
{
    AUTO_BUF Buf tally = {0};
    change_counts_describe(progress_counts(runner->progress), &tally);
    size_t unchanged = count_unchanged(runner);
    if (unchanged > 0 || tally.len == 0)
        buf_addf(&tally, "%s%zu unchanged", tally.len ? ", " : "", unchanged);
    buf_addf(out, "%s applied: %s", runner->options->name, buf_text(&tally));
    if (!runner->options->wait)
        return;
    Verdict worst = sync_health(runner->sync).worst;
    if (worst.health == HEALTH_SUSPENDED)
        buf_addf(out, "; suspended: %s", worst.message);
    else
        buf_adds(out, "; healthy");
}

static Outcome run(const Options *options)
{
    AUTO_RUNNER Runner runner = {0};
    Gate gate =
        inputs_prepare(&runner, options, options->dry_run ? LIVE_SNAPSHOT : LIVE_NAMESPACES);
    if (options->dry_run)
        return preview_show(&runner, gate, PREVIEW_DRY_RUN);
    if (gate.answer == GATE_GO)
        gate = runner_sync(&runner, "Applying");
    if (gate.answer == GATE_GO && options->wait)
        gate = runner_await_health(&runner);
    AUTO_BUF Buf summary = {0};
    if (gate.answer == GATE_GO)
        summarize(&runner, &summary);
    return runner_finish(&runner, &gate, buf_text(&summary));
}

const Command apply_command = {
    .path = "apply",
    .usage = INPUT_USAGE,
    .summary = "Deploy manifests, a kustomization or a chart",
    .description = "Deploy content under NAME, wave by wave; delete what NAME no longer has; and "
                   "wait until everything is healthy. It needs no CRD and no controller. Gates "
                   "between waves hold even with --wait=false.",
    .examples = "# Deploy a folder of manifests\n"
                "apply shop -n shop -f manifests/ --create-namespace\n"
                "# Deploy a chart, and allow it ten minutes\n"
                "apply db -n shop --chart charts/db --values prod.yaml --timeout 10m",
    .name = NAME_REQUIRED,
    .flags = {namespace_flags, input_flags, deletion_flags, rerender_flags, wait_flags,
              dry_run_flags, timeout_flags, output_flags},
    .run = run,
};
