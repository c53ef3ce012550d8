#include "cli/deploy/deploy.h"
#include "cli/deploy/preview.h"
#include "cli/flags/command.h"
#include "cli/release/request.h"

typedef struct {
    RunOptions run;
    const char *to;
} Options;

static const Flag flags[] = {
    {"to", 0, FLAG_TEXT, OPTION(to), "REF",
     .help = "A number, render or revision from the history, in place of the last healthy one"},
    {0},
};

static Outcome ask_controller(Runner *runner, const char *to, json_t *release)
{
    Err err;
    AUTO_FREE char *ref = history_resolve_rollback(runner->inventory, to, &err);
    if (!ref)
        return connection_report(&runner->connection, &err);
    if (runner->options->dry_run)
        return preview_show_release(runner, release, &(PreviewOptions){.rollback_to = ref},
                                    PREVIEW_DRY_RUN);
    Request request = request_of(&runner->connection, runner->options);
    return request_report(&request, request_rollback(&request, ref));
}

static Outcome run_engine(Runner *runner, const char *to)
{
    const RunOptions *options = runner->options;
    /* How much history to keep is for the next apply to say. */
    SyncPolicy policy = {.prune = true,
                         .override = options->reason,
                         .one_shot = true,
                         .health = true,
                         .skip_final_health = !options->wait,
                         .keep_history = LARGEST_COUNT};
    Err err;
    runner->sync =
        sync_new_stored(runner->inventory, STORED_ROLLBACK, to, &policy, &runner->host, &err);
    if (!runner->sync || !history_load_schedule(runner->inventory, &runner->content_schedule, &err))
        return connection_report(&runner->connection, &err);
    if (options->dry_run)
        return preview_show(runner, gate_go(), PREVIEW_DRY_RUN);
    Gate gate = deploy(runner, "Rolling back");
    AUTO_BUF Buf summary = {0};
    buf_addf(&summary, "%s rolled back to revision %s: ", options->args.name,
             sync_revision(runner->sync));
    if (gate.answer == GATE_GO)
        runner_summarize(runner, &summary);
    return runner_finish(runner, &gate, buf_text(&summary));
}

static Outcome run(const Args *args)
{
    const Options *options = (const Options *)args;
    Err err;
    AUTO_RUNNER Runner runner = {0};
    if (!window_flags_check(&options->run, &err) ||
        !runner_open(&runner, &options->run, options->run.dry_run ? LIVE_SNAPSHOT : LIVE_NAMESPACES,
                     &err))
        return outcome_of_error(&err);
    AUTO_JSON json_t *release = release_get(&runner.connection, args->name, &err);
    if (!release && err.status != HTTP_FORBIDDEN && err.status != HTTP_NOT_FOUND)
        return connection_report(&runner.connection, &err);
    Gate gate = json_at(release, "pin")
                    ? gate_stop(REASON_PINNED,
                                "%s is pinned; run 'convoy release unpin %s' first, "
                                "or move the pin with 'convoy release pin --to'",
                                args->name, args->name)
                    : runner_load(&runner);
    if (gate.answer == GATE_GO && !release)
        gate = runner_owner_gate(&runner);
    if (gate.answer != GATE_GO)
        return outcome_of_gate(&gate);
    return release ? ask_controller(&runner, options->to, release)
                   : run_engine(&runner, options->to);
}

const Command release_rollback_command = {
    .path = "release rollback",
    .usage = "NAME [--to REF] [flags]",
    .summary = "Go back to an earlier render",
    .description =
        "Deploy a stored render again, by default the last healthy one before the "
        "current. It needs no source, and deletes only what later syncs created. A "
        "Release is rolled back by the controller, and stays so until its source changes "
        "or a sync is asked for; what apply deployed is rolled back by this command.",
    .examples = "# Undo the last deploy\n"
                "release rollback web -n shop\n"
                "# See what going back to sync 4 of the history would do\n"
                "release rollback web -n shop --to 4 --dry-run",
    .name = NAME_REQUIRED,
    .flags = {FLAGS(namespace_flags), FLAGS(flags), FLAGS(window_flags),
              FLAGS_AT(wait_flags, run.wait), FLAGS_AT(dry_run_flags, run.dry_run),
              FLAGS(timeout_flags)},
    .options_size = sizeof(Options),
    .run = run,
};
