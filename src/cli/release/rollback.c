#include "api/names.h"
#include "cli/deploy/deploy.h"
#include "cli/deploy/preview.h"
#include "cli/flags/command.h"
#include "cli/flags/window.h"
#include "cli/kube/release.h"
#include "cli/release/request.h"
#include "graph/update.h"
#include "sync/history.h"

static const Flag flags[] = {
    {"to", 0, FLAG_TEXT, OPTION(to), "REF",
     .help = "A number, render or revision from the history, in place of the last healthy one"},
    {0},
};

static bool all_waves_applied(const json_t *release)
{
    const json_t *waves = json_at(release, "status.waves");
    size_t started = json_array_size(waves);
    return (int64_t)started == json_int(release, "status.waveCount", 0) &&
           json_bool(json_array_get(waves, started - 1), "applied", false);
}

static Gate judge(const json_t *release, const void *ref)
{
    const char *name = json_text(release, "metadata.name");
    Gate applied = release_condition_gate(json_condition(release, "Applied"));
    bool at_rest = applied.answer == GATE_GO || str_eq(applied.reason, REASON_ROLLED_BACK);
    if (!str_eq(json_str(release, "status.renderRef"), ref))
        return at_rest
                   ? gate_stop(REASON_SUPERSEDED,
                               "the controller refused the rollback, or has gone on to something "
                               "else; 'kubectl describe release %s' has its events",
                               name)
                   : applied;
    if (!at_rest && !reason_has(applied.reason, OF_NEWEST))
        return applied;
    if (!at_rest && !all_waves_applied(release))
        return gate_wait(REASON_ROLLING_BACK, NEVER, "render %s is being applied",
                         (const char *)ref);
    const json_t *healthy = json_condition(release, "Healthy");
    bool assessed = !str_eq(json_str(healthy, "reason"), REASON_NO_HEALTH_ASSESSMENT);
    Gate gate = assessed ? release_condition_gate(healthy) : gate_go();
    if (gate.answer == GATE_GO)
        message_format(gate.message, "%s rolled back to render %s%s", name, (const char *)ref,
                       assessed ? "; healthy" : "");
    return gate;
}

static const RequestKind rollback_request = {"rollback",
                                             "Rolling back",
                                             ANNOTATION_ROLLBACK_REQUESTED,
                                             "status.lastHandledRollbackAt",
                                             "status.heldRollbackAt",
                                             judge};

static Outcome ask_controller(Runner *runner, json_t *release)
{
    Err err;
    AUTO_FREE char *ref = history_resolve_rollback(runner->inventory, runner->options->to, &err);
    if (!ref)
        return connection_report(&runner->connection, &err);
    if (runner->options->dry_run)
        return preview_show_release(runner, release, &(PreviewOptions){.rollback_to = ref},
                                    PREVIEW_DRY_RUN);
    AUTO_FREE char *token = request_token();
    AUTO_JSON json_t *with = json_pack("{ss}", ANNOTATION_ROLLBACK_TO, ref);
    return request_send(&runner->connection, runner->options, &rollback_request, token, with, ref);
}

static Outcome run_engine(Runner *runner)
{
    const Options *options = runner->options;
    /* How much history to keep is for the next apply to say. */
    SyncPolicy policy = {.prune = true,
                         .override = options->reason,
                         .one_shot = true,
                         .health = true,
                         .skip_final_health = !options->wait,
                         .keep_history = LARGEST_COUNT};
    Err err;
    runner->sync = sync_new_stored(runner->inventory, STORED_ROLLBACK, options->to, &policy,
                                   &runner->host, &err);
    if (!runner->sync || !history_load_schedule(runner->inventory, &runner->content_schedule, &err))
        return connection_report(&runner->connection, &err);
    if (options->dry_run)
        return preview_show(runner, gate_go(), PREVIEW_DRY_RUN);
    Gate gate = deploy(runner, "Rolling back", &policy);
    AUTO_BUF Buf summary = {0};
    buf_addf(&summary, "%s rolled back to revision %s: ", options->name,
             sync_revision(runner->sync));
    if (gate.answer == GATE_GO)
        runner_summarize(runner, &summary);
    return runner_finish(runner, &gate, buf_text(&summary));
}

static Outcome run(const Options *options)
{
    Err err;
    AUTO_RUNNER Runner runner = {0};
    if (!window_flags_check(options, &err) ||
        !runner_open(&runner, options, options->dry_run ? LIVE_SNAPSHOT : LIVE_NAMESPACES, &err))
        return outcome_of_error(&err);
    AUTO_JSON json_t *release = release_get(&runner.connection, options->name, &err);
    if (!release && err.status != HTTP_FORBIDDEN && err.status != HTTP_NOT_FOUND)
        return connection_report(&runner.connection, &err);
    Gate gate = json_at(release, "pin")
                    ? gate_stop(REASON_PINNED,
                                "%s is pinned; run 'convoy release unpin %s' first, "
                                "or move the pin with 'convoy release pin --to'",
                                options->name, options->name)
                    : runner_load(&runner);
    if (gate.answer == GATE_GO && !release)
        gate = runner_owner_gate(&runner);
    if (gate.answer != GATE_GO)
        return outcome_of_gate(&gate);
    return release ? ask_controller(&runner, release) : run_engine(&runner);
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
    .flags = {namespace_flags, flags, window_flags, wait_flags, dry_run_flags, timeout_flags},
    .run = run,
};
