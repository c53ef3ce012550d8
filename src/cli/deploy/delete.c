#include "cli/deploy/inputs.h"
#include "cli/deploy/preview.h"
#include "cli/flags/command.h"

typedef struct {
    RunOptions run;
    SyncPolicy policy;
    bool ignore_not_found;
} Options;

static const Flag flags[] = {
    {"ignore-not-found", 0, FLAG_BOOL, OPTION(ignore_not_found),
     .help = "Succeed if nothing is deployed under NAME"},
    {0},
};

/* Sets runner->sync, unless there is nothing to delete. */
static Gate prepare(Runner *runner, const Options *options)
{
    Err err;
    if (!window_flags_check(&options->run, &err) ||
        !runner_open(runner, &options->run, options->run.dry_run ? LIVE_SNAPSHOT : LIVE_NAMESPACES,
                     &err))
        return gate_of_error(&err);
    Gate gate = runner_owner_gate(runner);
    if (gate.answer == GATE_GO)
        gate = runner_load(runner);
    if (gate.answer != GATE_GO)
        return options->ignore_not_found && str_eq(gate.reason, REASON_NOT_FOUND) ? gate_go()
                                                                                  : gate;
    if (!history_load_schedule(runner->inventory, &runner->content_schedule, &err))
        return connection_failure(&runner->connection, &err);
    SyncPolicy policy = options->policy;
    policy.prune = policy.one_shot = true;
    runner->sync = sync_new_removal(runner->inventory, NULL, &policy, &runner->host);
    return gate_go();
}

static Outcome run(const Args *args)
{
    const Options *options = (const Options *)args;
    AUTO_RUNNER Runner runner = {0};
    Gate gate = prepare(&runner, options);
    if (options->run.dry_run)
        return preview_show(&runner, gate, PREVIEW_DRY_RUN);
    AUTO_BUF Buf tally = {0};
    if (runner.sync) {
        runner_show(&runner, "Deleting");
        gate = runner_sync(&runner);
        change_counts_describe(progress_counts(runner.progress), &tally);
    }
    AUTO_FREE char *summary = runner.sync ? xasprintf("%s removed: %s", args->name,
                                                      str_or(tally.data, "nothing was left"))
                                          : xasprintf("%s is not deployed", args->name);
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
    .flags = {FLAGS(namespace_flags), FLAGS_AT(deletion_flags, policy),
              FLAGS_AT(hook_flags, policy), FLAGS(flags), FLAGS(window_flags),
              FLAGS_AT(dry_run_flags, run.dry_run), FLAGS(timeout_flags), FLAGS(output_flags)},
    .options_size = sizeof(Options),
    .run = run,
};
