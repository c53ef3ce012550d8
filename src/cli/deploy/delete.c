#include "cli/deploy/preview.h"
#include "cli/flags/command.h"
#include "cli/flags/window.h"
#include "sync/history.h"

static const Flag flags[] = {
    {"ignore-not-found", 0, FLAG_BOOL, OPTION(ignore_not_found),
     .help = "Succeed if nothing is deployed under NAME"},
    {0},
};

/* Sets runner->sync, unless there is nothing to delete. */
static Gate prepare(Runner *runner, const Options *options)
{
    Err err;
    if (!window_flags_check(options, &err) ||
        !runner_open(runner, options, options->dry_run ? LIVE_SNAPSHOT : LIVE_NAMESPACES, &err))
        return gate_of_error(&err);
    Gate gate = runner_owner_gate(runner);
    if (gate.answer == GATE_GO)
        gate = runner_load(runner);
    if (gate.answer != GATE_GO)
        return options->ignore_not_found && str_eq(gate.reason, REASON_NOT_FOUND) ? gate_go()
                                                                                  : gate;
    if (!history_load_schedule(runner->inventory, &runner->content_schedule, &err))
        return connection_failure(&runner->connection, &err);
    SyncPolicy policy = {.prune = true,
                         .prune_namespaces = options->include_namespaces,
                         .prune_crds = options->include_crds,
                         .skip_hooks = options->no_hooks,
                         .one_shot = true};
    runner->sync = sync_new_removal(runner->inventory, NULL, &policy, &runner->host);
    return gate_go();
}

static Outcome run(const Options *options)
{
    AUTO_RUNNER Runner runner = {0};
    Gate gate = prepare(&runner, options);
    if (options->dry_run)
        return preview_show(&runner, gate, PREVIEW_DRY_RUN);
    AUTO_BUF Buf tally = {0};
    if (runner.sync) {
        runner_show(&runner, "Deleting");
        gate = runner_sync(&runner);
        change_counts_describe(progress_counts(runner.progress), &tally);
    }
    AUTO_FREE char *summary = runner.sync ? xasprintf("%s removed: %s", options->name,
                                                      str_or(tally.data, "nothing was left"))
                                          : xasprintf("%s is not deployed", options->name);
    return runner_finish(&runner, &gate, summary);
}

const Command delete_command = {
    .path = "delete",
    .usage = "NAME [flags]",
    .summary = "Remove what apply deployed",
    .description = "Delete what was deployed under NAME, last wave first, and then the record of "
                   "it. Protected objects stay, and so do Namespaces and CRDs unless they are "
                   "included; each is named with the reason. It starts only inside the windows of "
                   "the fleet.yaml that was deployed, and refuses a name that a Release has.",
    .examples = "# See what would go, then remove it\n"
                "delete shop -n shop --dry-run\n"
                "delete shop -n shop",
    .name = NAME_REQUIRED,
    .flags = {namespace_flags, deletion_flags, hook_flags, flags, window_flags, dry_run_flags,
              timeout_flags, output_flags},
    .run = run,
};
