/* Which of a Release's syncs there are, which to step, and whose answer to show. */
#include "control/release/release.h"

#include "api/names.h"
#include "base/log.h"
#include "control/release/context.h"
#include "io/loop.h"

#define RETRY_AFTER (5 * SECOND)
/* Long enough for the command that asked to read it in the status. */
#define REFUSAL_SHOWN_FOR (2 * SECOND)

static Sync *stored_sync(const Pass *pass, StoredUse use, const char *ref, Err *err)
{
    SyncHost host = release_host(pass->release);
    return sync_new_stored(pass->release->link.inventory, use, ref, &pass->policy, &host, err);
}

static void drop_rollback(Runs *runs)
{
    sync_free(TAKE(runs->rollback));
    free(TAKE(runs->rollback_request));
}

void release_set_next(Release *release, Sync *sync)
{
    if (sync && release->state.sync_pending)
        sync_restart(sync);
    if (sync && sync_is_recorded(sync))
        release_note_same_render(release);
    else if (sync)
        summary_begin_placing(release);
    Sync *old = release->runs.next;
    release->runs.next = sync;
    sync_free(old);
}

void release_drop_syncs(Release *release)
{
    release_set_next(release, NULL);
    drop_rollback(&release->runs);
    sync_free(TAKE(release->runs.current));
    release->runs.resumed = false;
}

Gate release_pin(Pass *pass)
{
    Release *release = pass->release;
    Runs *runs = &release->runs;
    const char *ref = json_text(pass->object, "pin.renderRef");
    const char *request = sync_request_open(&release->state, pass->object);
    if (release_is_out_of_date(release))
        release_give_up_render(release);
    if (str_eq(runs->pinned, ref) && !request && release_newest(release))
        return gate_go();
    release_set_next(release, NULL);
    drop_rollback(runs);
    Err err;
    Sync *sync = stored_sync(pass, STORED_PIN, ref, &err);
    Digest inputs = digest_of_text(ref);
    candidate_offer(&release->state.candidate, &inputs, &(Digest){""});
    if (request)
        sync_request_take(&release->state, request, &inputs);
    str_assign(&runs->pinned, sync ? ref : "");
    release_render_from_history(release, sync);
    release_set_next(release, sync);
    if (sync)
        return gate_go();
    Gate gate = gate_stop(err.kind == ERR_INPUT ? REASON_INVALID : REASON_CLUSTER_ERROR,
                          "pin.renderRef: %s", err.text);
    gate.look_again = err.kind == ERR_INPUT ? NEVER : clock_now() + RETRY_AFTER;
    return gate;
}

void release_unpin(Release *release)
{
    if (!release->runs.pinned)
        return;
    free(TAKE(release->runs.pinned));
    release_drop_syncs(release);
    release_forget_render(release);
}

static void refuse_rollback(const Pass *pass, const char *request, const char *why)
{
    Release *release = pass->release;
    str_assign(&release->state.rollback_request, request);
    drop_rollback(&release->runs);
    managed_event(&release->managed, pass->object, REASON_ROLLBACK_REFUSED, why);
}

/* Gives the wall time at which to try again, or NEVER. */
static Millis take_rollback_request(const Pass *pass)
{
    Runs *runs = &pass->release->runs;
    const char *request = rollback_request_open(&pass->release->state, pass->object);
    bool overruled = request && rollback_is_overruled(pass->object, request);
    if (!request || (!overruled && str_eq(request, runs->rollback_request)))
        return NEVER;
    drop_rollback(runs);
    Err err;
    if (!pass->release->link.has_read_history)
        return clock_now() + RETRY_AFTER;
    if (overruled)
        err_input(&err, "a sync was asked for while it waited");
    else if (runs->pinned)
        err_input(&err, "it is pinned; unpin it first");
    else
        runs->rollback = stored_sync(pass, STORED_ROLLBACK,
                                     json_annotation(pass->object, ANNOTATION_ROLLBACK_TO), &err);
    runs->rollback_request = runs->rollback ? xstrdup(request) : NULL;
    if (runs->rollback || err.kind != ERR_INPUT)
        return runs->rollback ? NEVER : clock_now() + RETRY_AFTER;
    refuse_rollback(pass, request, err.text);
    /* Stored before a sync begins, which the request would undo after a restart. */
    AUTO_JSON json_t *status = json_deep_copy(json_at(pass->object, "status")) ?: json_object();
    json_set_text(status, "lastHandledRollbackAt", pass->release->state.rollback_request);
    if (!managed_write_status(&pass->release->managed, pass->object, status, &err))
        log_warn("%s", err.text);
    return NEVER;
}

static Gate step_rollback(Pass *pass)
{
    Runs *runs = &pass->release->runs;
    Gate gate = release_step(pass, runs->rollback, NULL);
    /* Left armed, it would go off whenever the cause clears, perhaps days later. */
    if (runs->rollback_request && gate.answer == GATE_STOP &&
        !reason_is_about(gate.reason, TOPIC_TIME)) {
        refuse_rollback(pass, runs->rollback_request, gate.message);
        gate.look_again = clock_now() + REFUSAL_SHOWN_FOR;
    }
    return gate;
}

/* gate is what the current sync has just answered. */
static Gate fall_back_if_failed(Pass *pass, Gate gate)
{
    Release *release = pass->release;
    Err err;
    release->runs.rollback = sync_fall_back(release->runs.current, &err);
    if (release->runs.rollback) {
        /* The status goes straight on to the rollback. */
        managed_event(&release->managed, pass->object, gate.reason, gate.message);
        return step_rollback(pass);
    }
    if (!*err.text)
        return gate;
    message_format(gate.message, "%s; %s", gate.message, err.text);
    gate.look_again =
        MIN(gate.look_again, clock_now() + (err.kind == ERR_INPUT ? pass->interval : RETRY_AFTER));
    return gate;
}

/* A rollback that has yet to begin, or else the last sync that did. */
static Gate step_deployed(Pass *pass, const Gate *newest)
{
    const Runs *runs = &pass->release->runs;
    if (!runs->rollback)
        return fall_back_if_failed(pass, release_step(pass, runs->current, newest));
    Gate gate = step_rollback(pass);
    /* What is deployed is looked after while the rollback waits. */
    Millis due = runs->rollback && runs->current
                     ? release_step(pass, runs->current, newest).look_again
                     : NEVER;
    gate.look_again = MIN(gate.look_again, due);
    return gate;
}

/* After a restart, what was deployed is looked after even if nothing newer can be had. */
static void resume(const Pass *pass)
{
    Runs *runs = &pass->release->runs;
    Inventory *inventory = pass->release->link.inventory;
    Err err;
    /* What an earlier Release of this name orphaned is not this one's until it has synced. */
    bool orphaned = inventory_load(inventory, &err) && inventory_is_disowned(inventory);
    runs->current = orphaned ? NULL : stored_sync(pass, STORED_RESUME, NULL, &err);
    runs->resumed = orphaned || runs->current || err.kind == ERR_INPUT;
}

/* Whether deployed has more to say than newest, which holds a newer render back. */
static bool says_more(const Runs *runs, const Gate *deployed, const Gate *newest)
{
    if (runs->rollback_request && reason_is_about(deployed->reason, TOPIC_TIME))
        return true;
    if (reason_is_about(newest->reason, TOPIC_ROLLBACK))
        return deployed->answer != GATE_GO;
    return reason_is_about(deployed->reason, TOPIC_ROLLBACK) &&
           reason_has(newest->reason, NO_CONTENT);
}

/* Looks after what is deployed while newest holds something newer back. */
static Gate step_behind(Pass *pass, Gate newest)
{
    Runs *runs = &pass->release->runs;
    /* The source came back to a rollback or a pin that was under way, and has left it again. */
    if (runs->current && !sync_is_stored(runs->current) &&
        history_last(pass->release->link.inventory)->kind != RUN_SYNC) {
        sync_free(TAKE(runs->current));
        runs->resumed = false;
    }
    if (!runs->current && !runs->resumed)
        resume(pass);
    if (!runs->current && !runs->rollback) {
        newest.look_again =
            MIN(newest.look_again, runs->resumed ? NEVER : clock_now() + RETRY_AFTER);
        return newest;
    }
    Gate deployed = step_deployed(pass, &newest);
    Gate gate = says_more(runs, &deployed, &newest) ? deployed : newest;
    gate.look_again = MIN(newest.look_again, deployed.look_again);
    return gate;
}

static Gate step_next(Pass *pass)
{
    Runs *runs = &pass->release->runs;
    /* A rollback goes first, or the newer render would run its hooks and then count as rolled
     * back. But a sync that is still pending was asked for earlier. */
    if (runs->rollback_request && !pass->release->state.sync_pending) {
        Gate held = step_rollback(pass);
        if (runs->rollback)
            return step_behind(pass, held);
    }
    Gate gate = release_step(pass, runs->next, NULL);
    if (runs->next)
        return step_behind(pass, gate);
    /* A newer sync replaces an automatic rollback, but not one that was asked for. */
    if (runs->rollback_request)
        return step_rollback(pass);
    drop_rollback(runs);
    return fall_back_if_failed(pass, gate);
}

Gate release_drive(Pass *pass, Gate newest)
{
    const Runs *runs = &pass->release->runs;
    Millis request_due = take_rollback_request(pass);
    Gate gate = newest.answer != GATE_GO || !release_newest(pass->release)
                    ? step_behind(pass, newest)
                : runs->next ? step_next(pass)
                             : step_deployed(pass, NULL);
    gate.look_again = MIN(gate.look_again, MIN(newest.look_again, request_due));
    return gate;
}

Gate release_remove(Pass *pass)
{
    Release *release = pass->release;
    Runs *runs = &release->runs;
    int64_t generation = json_int(pass->object, "metadata.generation", 0);
    /* An edit or a request is the way to try a failed hook again. */
    bool edited =
        generation != (runs->removal ? runs->removal_generation
                                     : json_int(pass->object, "status.observedGeneration", 0));
    if (deletion_take_request(&release->state, pass->object) || edited || !runs->removal) {
        Err err;
        AUTO_JSON json_t *lifecycle = NULL;
        if (!release_lifecycle(pass, HOOK_PRE_DELETE, &lifecycle, &err))
            return gate_stop(REASON_RENDER_FAILED, "%s", err.text);
        lifecycle = lifecycle ?: json_object();
        SyncHost host = release_host(release);
        sync_free(TAKE(runs->removal));
        runs->removal = sync_new_removal(release->link.inventory, lifecycle, &pass->policy, &host);
        runs->removal_generation = generation;
        if (edited || release->state.sync_pending)
            sync_restart(runs->removal);
    }
    return release_step(pass, runs->removal, NULL);
}
