#include "cli/deploy/deploy.h"

#include "base/log.h"
#include "sync/delete/deferred.h"
#include "sync/history.h"

typedef struct {
    Runner *runner;
    Gate gate;
    const char *failure; /* the reason to record, if it is we who gave up and not the engine */
} Attempt;

/* Only a render that is known to have been healthy is a target for rollbacks. */
static void record_health(const Runner *runner)
{
    if (history_last(runner->inventory)->healthy_at)
        return;
    Gate gate = sync_step(runner->sync);
    if (gate.answer != GATE_GO)
        log_warn("it is healthy, but that is not in its history: %s", gate.message);
}

static void reach_health(void *context)
{
    Attempt *attempt = context;
    Runner *runner = attempt->runner;
    attempt->gate = runner_sync(runner);
    if (str_eq(attempt->gate.reason, REASON_TIMED_OUT))
        attempt->failure = REASON_SYNC_TIMED_OUT;
    if (attempt->gate.answer != GATE_GO || !runner->options->wait)
        return;
    attempt->gate = runner_await_health(runner);
    if (attempt->gate.answer != GATE_GO) {
        attempt->failure = REASON_UNHEALTHY;
        return;
    }
    record_health(runner);
    runner_await_prunes(runner);
}

static void record_failure(void *context)
{
    Attempt *attempt = context;
    Runner *runner = attempt->runner;
    Err err;
    /* A step that was cut short may have left it stale, and a reload would undo sync_fail. */
    if (!inventory_load(runner->inventory, &err)) {
        log_warn("the failure is not recorded: %s",
                 connection_failure(&runner->connection, &err).message);
        return;
    }
    if (!sync_is_recorded(runner->sync))
        return;
    Gate why = gate_stop(attempt->failure, "%s", attempt->gate.message);
    sync_fail(runner->sync, &why);
    Gate gate = runner_sync(runner);
    if (task_cancelled())
        log_warn("after the failure: %s", gate.message);
}

static Gate attempt_sync(Runner *runner, const char *verb)
{
    Attempt attempt = {.runner = runner};
    runner_show(runner, verb);
    connection_confine(&runner->connection, reach_health, &attempt);
    /* With nothing to change, the recorded run is an earlier one, which ended well. */
    bool begun = sync_is_recorded(runner->sync) && !history_last(runner->inventory)->healthy_at;
    if (attempt.failure && begun && !task_cancelled()) {
        connection_renew(&runner->connection);
        connection_confine(&runner->connection, record_failure, &attempt);
    }
    return attempt.gate;
}

/* The failure is cut to fit, as it may be as long as a whole message. */
static Gate with_sequel(const Gate *failure, const char *sequel)
{
    int room = MAX(MESSAGE_SIZE - (int)strlen(sequel) - 2, MESSAGE_SIZE / 2);
    return gate_stop(failure->reason, "%.*s\n%s", room, failure->message, sequel);
}

static Gate roll_back(Runner *runner, Sync *rollback, const Gate *failure)
{
    char sequel[MESSAGE_SIZE];
    runner_replace_sync(runner, rollback);
    log_warn("the sync failed; rolling back to %s", sync_revision(rollback));
    Gate gate = attempt_sync(runner, "Rolling back");
    deferred_report(rollback);
    if (gate.answer == GATE_GO) {
        runner->rolled_back_to = sync_revision(rollback);
        AUTO_BUF Buf summary = {0};
        runner_summarize(runner, &summary);
        message_format(sequel, "rolled back to revision %s, which is deployed now: %s",
                       runner->rolled_back_to, buf_text(&summary));
    } else {
        message_format(sequel, "the rollback to revision %s failed too: %s",
                       sync_revision(rollback), gate.message);
    }
    return with_sequel(failure, sequel);
}

Gate deploy(Runner *runner, const char *verb)
{
    Gate gate = attempt_sync(runner, verb);
    Err err = {0};
    Sync *rollback = NULL;
    if (gate.answer != GATE_GO && !task_cancelled()) {
        connection_renew(&runner->connection);
        rollback = sync_fall_back(runner->sync, &err);
    }
    if (rollback)
        return roll_back(runner, rollback, &gate);
    deferred_report(runner->sync);
    return *err.text ? with_sequel(&gate, err.text) : gate;
}
