/* A Release's syncs of stored renders: pins, rollbacks, and resuming after a restart. */
#include "control/release/release.h"

#include "api/names.h"
#include "control/runtime/publish.h"
#include "io/loop.h"
#include "sync/history.h"

#define RETRY_AFTER (5 * SECOND)
/* Long enough for the command that asked to read it in the status. */
#define REFUSAL_SHOWN_FOR (2 * SECOND)

static Sync *stored_sync(const Pass *pass, StoredUse use, const char *ref, Err *err)
{
    SyncHost host = release_host(pass->release);
    return sync_new_stored(pass->release->inventory, use, ref, &pass->settings->policy, &host, err);
}

Millis release_resume(const Pass *pass)
{
    Release *release = pass->release;
    Err err;
    /* What an earlier Release of this name let go is not this one's until it has synced. */
    if (inventory_load(release->inventory, &err) && inventory_is_disowned(release->inventory)) {
        release->stored_tried = true;
        return NEVER;
    }
    release->current = stored_sync(pass, STORED_RESUME, NULL, &err);
    release->stored_tried = release->current || err.kind == ERR_INPUT;
    return release->stored_tried ? NEVER : clock_now() + RETRY_AFTER;
}

Gate release_pin(const Pass *pass)
{
    Release *release = pass->release;
    const char *ref = json_text(pass->object, "pin.renderRef");
    bool requested = release->request_open;
    if (release_is_out_of_date(release))
        release_give_up_render(release);
    if (str_eq(release->pinned, ref) && !requested && (release->next || release->current))
        return gate_go();
    release->request_open = false;
    if (requested)
        str_assign(&release->request_handled, release->request);
    free(TAKE(release->render_failure));
    sync_free(TAKE(release->next));
    release_drop_rollback(release);
    Err err;
    release->next = stored_sync(pass, STORED_PIN, ref, &err);
    str_assign(&release->pinned, release->next ? ref : "");
    if (!release->next) {
        Gate gate = gate_stop(err.kind == ERR_INPUT ? REASON_INVALID : REASON_CLUSTER_ERROR,
                              "pin.renderRef: %s", err.text);
        gate.look_again = err.kind == ERR_INPUT ? NEVER : clock_now() + RETRY_AFTER;
        return gate;
    }
    if (requested)
        sync_restart(release->next);
    if (requested && release_may_mass_prune(pass->object, sync_revision(release->next)))
        release->mass_prune_for = digest_of_text(ref);
    str_assign(&release->revision, sync_revision(release->next));
    return gate_go();
}

void release_drop_rollback(Release *release)
{
    sync_free(TAKE(release->rollback));
    free(TAKE(release->rollback_request));
}

void release_answer_rollback(Release *release)
{
    if (release->rollback_request)
        str_assign(&release->rollback_handled, release->rollback_request);
    free(TAKE(release->rollback_request));
}

/* The controller was stopped between beginning a rollback and saying so. Another would go too far.
 */
static bool has_unreported_rollback(const Pass *pass)
{
    Release *release = pass->release;
    Err err;
    AUTO_FREE char *deployed = history_resolve(release->inventory, NULL, &err);
    return !release->rollback_handled && deployed && history_ends_in_rollback(release->inventory) &&
           !str_eq(deployed, json_str(pass->object, "status.renderRef"));
}

/* Otherwise a rollback that waits for a window would undo the fix that was hurried past it. */
static bool is_overruled(const json_t *object, const char *request)
{
    const char *sync = json_annotation(object, ANNOTATION_SYNC_REQUESTED);
    Millis rollback_at, sync_at;
    return sync && str_eq(request, json_str(object, "status.heldRollbackAt")) &&
           time_parse(request, &rollback_at) && time_parse(sync, &sync_at) && sync_at > rollback_at;
}

Millis release_take_rollback_request(const Pass *pass)
{
    Release *release = pass->release;
    const char *request = json_annotation(pass->object, ANNOTATION_ROLLBACK_REQUESTED);
    const char *ref = json_annotation(pass->object, ANNOTATION_ROLLBACK_TO);
    const char *handled =
        str_or(release->rollback_handled, json_str(pass->object, "status.lastHandledRollbackAt"));
    if (!request || str_eq(request, handled))
        return NEVER;
    bool overruled = is_overruled(pass->object, request);
    if (!overruled && str_eq(request, release->rollback_request))
        return NEVER;
    release_drop_rollback(release);
    Err err;
    if (!inventory_load(release->inventory, &err))
        return clock_now() + RETRY_AFTER;
    if (!ref && has_unreported_rollback(pass)) {
        str_assign(&release->rollback_handled, request);
        return NEVER;
    }
    if (overruled)
        err_input(&err, "a sync was asked for while it waited");
    else if (release->pinned)
        err_input(&err, "it is pinned; unpin it first");
    else
        release->rollback = stored_sync(pass, STORED_ROLLBACK, ref, &err);
    if (release->rollback) {
        release->rollback_request = xstrdup(request);
        release->rollback_is_manual = true;
        return NEVER;
    }
    if (err.kind != ERR_INPUT)
        return clock_now() + RETRY_AFTER;
    managed_event(&release->managed, pass->object, true, REASON_ROLLBACK_REFUSED, err.text);
    str_assign(&release->rollback_handled, request);
    return NEVER;
}

Gate release_step_rollback(const Pass *pass)
{
    Release *release = pass->release;
    release->stepping_outdated = false;
    Gate gate = release_step(pass, release->rollback);
    release_promote(release, &release->rollback);
    /* Left armed, it would go off whenever the cause clears, perhaps days later. */
    if (release->rollback_request && gate.answer == GATE_STOP &&
        !reason_is_about(gate.reason, TOPIC_TIME)) {
        managed_event(&release->managed, pass->object, true, REASON_ROLLBACK_REFUSED, gate.message);
        release_answer_rollback(release);
        release_drop_rollback(release);
        gate.look_again = clock_now() + REFUSAL_SHOWN_FOR;
    }
    return gate;
}

Gate release_roll_back_if_failed(const Pass *pass, Gate gate)
{
    Release *release = pass->release;
    if (!sync_wants_rollback(release->current))
        return gate;
    Err err;
    release->rollback = stored_sync(pass, STORED_ROLLBACK, NULL, &err);
    release->rollback_is_manual = false;
    if (release->rollback) {
        /* The status goes straight on to the rollback. */
        managed_event(&release->managed, pass->object, true, gate.reason, gate.message);
        return release_step_rollback(pass);
    }
    message_format(gate.message, "%s; it cannot be rolled back: %s", gate.message, err.text);
    gate.look_again =
        clock_now() + (err.kind == ERR_INPUT ? pass->settings->interval : RETRY_AFTER);
    return gate;
}
