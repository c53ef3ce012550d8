#include "cli/deploy/runner.h"

#include "base/log.h"
#include "gate/schedule/window.h"
#include "io/loop.h"
#include "io/zones.h"
#include "sync/delete/deferred.h"

/* Timers do not follow the wall clock when that is set, or the machine sleeps. */
#define LONGEST_SLEEP MINUTE
/* Some Pods take hours to drain, which is not worth a pipeline's time. */
#define LONGEST_PRUNE_WAIT (2 * MINUTE)

static void on_wake(void *context)
{
    Runner *runner = context;
    runner->woken = true;
    signal_notify(&runner->wakeup);
}

static void show_change(const Runner *runner, const Change *change)
{
    if (change->type == CHANGE_WARNING) {
        log_warn("%s%s%s", str_or(change->object, ""), change->object ? ": " : "", change->note);
    } else if (change->type == CHANGE_OVERRIDE) {
        log_warn("the window is ignored: %s", change->note);
    } else if (runner->progress && change->of_hook && change->type != CHANGE_HOOK_RAN) {
        Change shown = *change;
        shown.note = str_or(change->note, "a hook");
        progress_mention(runner->progress, &shown);
    } else if (runner->progress) {
        progress_change(runner->progress, change);
    }
}

static void on_change(void *context, const Change *change)
{
    Runner *runner = context;
    show_change(runner, change);
    if (!change->object)
        return;
    if (change->type != CHANGE_WARNING)
        map_put(&runner->changed, change->object, runner);
    if (!runner->changes)
        return;
    json_t *entry = json_object();
    json_set_text(entry, "change", change_name(change->type));
    json_set_text(entry, "object", change->object);
    json_object_set_new(entry, "wave", json_integer(change->wave));
    json_set_text(entry, "note", change->note);
    if (change->of_hook)
        json_object_set_new(entry, "hook", json_true());
    json_array_append_new(runner->changes, entry);
}

Gate runner_window_gate(const Runner *runner)
{
    const RunOptions *options = runner->options;
    Schedules schedules = {runner->flag_schedule, runner->content_schedule, NULL, zone_load};
    return window_gate(&schedules,
                       args_given(&options->args, "timeout") ? options->args.timeout : 0,
                       options->ignore_window, clock_now());
}

/* Any act may be the first: a run that changes nothing else can still prune. */
static Gate on_permit(void *context, SyncAct act)
{
    (void)act;
    Runner *runner = context;
    Gate gate = runner->admitted ? gate_go() : runner_window_gate(runner);
    runner->admitted = gate.answer == GATE_GO;
    if (gate.answer != GATE_WAIT)
        return gate;
    gate.answer = runner->options->wait_for_window ? GATE_WAIT : GATE_STOP;
    gate.look_again = MIN(gate.look_again, clock_now() + LONGEST_SLEEP);
    return gate;
}

bool runner_open(Runner *runner, const RunOptions *options, LiveMode mode, Err *err)
{
    runner->options = options;
    runner->host =
        (SyncHost){.context = runner, .wake = on_wake, .changed = on_change, .permit = on_permit};
    runner->changes = args_want_json(&options->args) ? json_array() : NULL;
    if (!connection_open(&runner->connection, &options->args.kube, options->args.timeout, mode,
                         err))
        return false;
    runner->inventory =
        inventory_open(runner->connection.target, runner->connection.namespace, options->args.name);
    return true;
}

Gate runner_load(Runner *runner)
{
    return release_load_inventory(&runner->connection, runner->inventory,
                                  runner->options->args.name);
}

Gate runner_owner_gate(Runner *runner)
{
    const char *name = runner->options->args.name;
    ReleaseSign sign;
    Err err;
    if (!inventory_find_release(runner->inventory, &sign, &err))
        return connection_failure(&runner->connection, &err);
    if (sign == RELEASE_WROTE_LAST)
        return gate_stop(REASON_OWNED_BY_RELEASE,
                         "a Release deployed %s, and this account may not check that it is gone; "
                         "use an account that may get Releases",
                         name);
    if (sign == RELEASE_EXISTS)
        return gate_stop(REASON_OWNED_BY_RELEASE,
                         "a Release owns the name %s; change its source, or delete the Release "
                         "(spec.deletionPolicy.keepWorkloads leaves its objects to this command)",
                         name);
    return gate_go();
}

void runner_close(Runner *runner)
{
    if (runner->sync)
        sync_free(runner->sync);
    if (runner->inventory)
        inventory_close(runner->inventory);
    connection_close(&runner->connection);
    map_free(&runner->changed);
    json_decref(runner->changes);
    json_decref(runner->flag_schedule);
    json_decref(runner->content_schedule);
}

/* False if cancelled. A wake during the last look counts, since that look may have missed it. */
static bool sleep_until_news(Runner *runner, Millis look_again)
{
    signal_wait(&runner->wakeup, runner->woken ? 0 : clock_until(look_again));
    runner->woken = false;
    return !task_cancelled();
}

static json_t *current_status(void *context)
{
    return sync_status(((Runner *)context)->sync);
}

static Gate cut_short(const Runner *runner)
{
    return connection_cut_short(&runner->connection, progress_awaited(runner->progress));
}

void runner_show(Runner *runner, const char *verb)
{
    AUTO_FREE char *title = xasprintf("%s %s", verb, runner->options->args.name);
    FILE *stream = args_want_json(&runner->options->args) ? stderr : stdout;
    runner->progress = progress_start(stream, title, current_status, runner);
}

void runner_replace_sync(Runner *runner, Sync *next)
{
    progress_finish(TAKE(runner->progress), NULL);
    sync_free(runner->sync);
    runner->sync = next;
    map_free(&runner->changed);
}

Gate runner_sync(Runner *runner)
{
    for (;;) {
        Gate gate = sync_step(runner->sync);
        if (gate.answer != GATE_GO && task_cancelled())
            return cut_short(runner);
        if (gate.answer != GATE_WAIT)
            return gate;
        progress_await(runner->progress, gate.message);
        connection_hold(&runner->connection, str_eq(gate.reason, REASON_WAITING_FOR_WINDOW));
        if (!sleep_until_news(runner, gate.look_again))
            return cut_short(runner);
        connection_hold(&runner->connection, false);
        /* A Release may have been made during the wait for a window. */
        if (!runner->admitted && (gate = runner_owner_gate(runner)).answer != GATE_GO)
            return gate;
    }
}

Gate runner_await_health(Runner *runner)
{
    for (;;) {
        SyncHealth health = sync_health(runner->sync);
        if (health.worst.health <= HEALTH_SUSPENDED)
            return gate_go();
        if (health.worst.health == HEALTH_DEGRADED && health.worst.final)
            return gate_stop(health_name(HEALTH_DEGRADED), "%s", health.worst.message);
        progress_await(runner->progress, health.worst.message);
        if (!sleep_until_news(runner, health.look_again))
            return cut_short(runner);
    }
}

void runner_await_prunes(Runner *runner)
{
    Millis limit = clock_now() + LONGEST_PRUNE_WAIT;
    if (!deferred_look_again(runner->sync))
        return;
    for (;;) {
        Gate gate = sync_step(runner->sync);
        if (gate.answer == GATE_STOP && !task_cancelled())
            log_warn("pruning is not finished: %s", gate.message);
        if (gate.answer == GATE_STOP || clock_now() >= limit ||
            (gate.answer == GATE_GO && !deferred_end_by(runner->sync, limit)))
            return;
        if (gate.answer == GATE_GO)
            deferred_describe(runner->sync, gate.message);
        progress_await(runner->progress, gate.message);
        if (!sleep_until_news(runner, MIN(gate.look_again, limit)))
            return;
    }
}

static size_t count_unchanged(const Runner *runner)
{
    if (runner->changed.count == 0) {
        AUTO_JSON json_t *status = sync_status(runner->sync);
        return (size_t)json_int(status, "resources", 0);
    }
    AUTO_JSON json_t *objects = sync_objects(runner->sync);
    static const char *const unrendered[] = {"Orphaned", "Terminating"};
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(objects); i++) {
        const json_t *object = json_array_get(objects, i);
        count += !map_get(&runner->changed, json_text(object, "object")) &&
                 !STR_IN(json_str(object, "state"), unrendered);
    }
    return count;
}

void runner_summarize(const Runner *runner, Buf *out)
{
    AUTO_BUF Buf tally = {0};
    change_counts_describe(progress_counts(runner->progress), &tally);
    size_t unchanged = count_unchanged(runner);
    if (unchanged > 0 || tally.len == 0)
        buf_addf(&tally, "%s%zu unchanged", tally.len ? ", " : "", unchanged);
    buf_adds(out, buf_text(&tally));
    if (!runner->options->wait)
        return;
    Verdict worst = sync_health(runner->sync).worst;
    if (worst.health == HEALTH_SUSPENDED)
        buf_addf(out, "; suspended: %s", worst.message);
    else
        buf_adds(out, "; healthy");
}

static void print_result(const Runner *runner, const Gate *gate, const char *summary)
{
    bool succeeded = gate->answer == GATE_GO;
    AUTO_JSON json_t *result = json_object();
    json_set_text(result, "name", runner->options->args.name);
    json_set_text(result, "namespace", runner->connection.namespace);
    json_object_set_new(result, "succeeded", json_boolean(succeeded));
    json_set_text(result, "reason", succeeded ? NULL : gate->reason);
    json_set_text(result, "message", succeeded ? summary : gate->message);
    if (runner->sync)
        json_object_update_new(result, sync_status(runner->sync));
    json_set_text(result, "rolledBackTo", runner->rolled_back_to);
    json_object_set(result, "changes", runner->changes);
    output_json(result);
}

Outcome runner_finish(Runner *runner, const Gate *gate, const char *summary)
{
    bool as_json = args_want_json(&runner->options->args);
    if (runner->progress)
        progress_finish(TAKE(runner->progress), gate->answer == GATE_GO ? summary : NULL);
    else if (gate->answer == GATE_GO && !as_json)
        output_line("%s", summary);
    if (as_json)
        print_result(runner, gate, summary);
    return outcome_of_gate(gate);
}
