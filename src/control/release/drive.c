/* Chooses which of a Release's syncs to step, and whose answer to show. */
#include "control/release/release.h"

#include "io/loop.h"
#include "sync/history.h"

/* A rollback that has yet to begin, or else the last sync that did. */
static Gate step_deployed(const Pass *pass)
{
    Release *release = pass->release;
    return release->rollback
               ? release_step_rollback(pass)
               : release_roll_back_if_failed(pass, release_step(pass, release->current));
}

/* Whether deployed has more to say than newest, which holds a newer render back. */
static bool says_more(const Gate *deployed, const Gate *newest)
{
    if (str_eq(newest->reason, REASON_ROLLED_BACK))
        return deployed->answer != GATE_GO;
    bool going_back = str_eq(deployed->reason, REASON_ROLLING_BACK) ||
                      str_eq(deployed->reason, REASON_ROLLED_BACK);
    return going_back && (str_eq(newest->reason, REASON_WAITING_FOR_SOURCE) ||
                          str_eq(newest->reason, REASON_SOURCE_FAILED));
}

/* Looks after what is deployed while newest, which is not Go, holds something newer back. */
static Gate step_behind(const Pass *pass, Gate newest)
{
    Release *release = pass->release;
    if (!release->current && !release->stored_tried && !release->rollback) {
        Millis resume_due = release_resume(pass);
        newest.look_again = MIN(newest.look_again, resume_due);
    }
    if (!release->current && !release->rollback)
        return newest;
    release->stepping_outdated = true;
    /* A sync that has begun is not left half done until the next window or stage. */
    release->next_waits = release->automatic && !reason_is_about(newest.reason, TOPIC_TIME) &&
                          !reason_is_about(newest.reason, TOPIC_STAGE) &&
                          newest.answer == GATE_WAIT &&
                          !history_ends_in_rollback(release->inventory) &&
                          !str_eq(newest.reason, REASON_WAITING_FOR_SOURCE);
    Gate deployed = step_deployed(pass);
    bool rollback_held = release->rollback_request && reason_is_about(deployed.reason, TOPIC_TIME);
    Gate gate = rollback_held || says_more(&deployed, &newest) ? deployed : newest;
    gate.look_again = MIN(newest.look_again, deployed.look_again);
    return gate;
}

static Gate step_next(const Pass *pass)
{
    Release *release = pass->release;
    Gate gate = release_step(pass, release->next);
    release_promote(release, &release->next); /* a long step has done that already */
    if (release->next)
        return step_behind(pass, gate);
    /* A newer sync replaces an automatic rollback, but not a person's word. */
    if (release->rollback_request)
        return release_step_rollback(pass);
    release_drop_rollback(release);
    return release_roll_back_if_failed(pass, gate);
}

Gate release_drive(const Pass *pass, Gate newest)
{
    Release *release = pass->release;
    Millis request_due = release_take_rollback_request(pass);
    release->stepping_outdated = false;
    Gate gate = newest.answer != GATE_GO ? step_behind(pass, newest)
                : release->next          ? step_next(pass)
                : release->current       ? step_deployed(pass)
                                         : step_behind(pass, newest);
    gate.look_again = MIN(gate.look_again, MIN(newest.look_again, request_due));
    return gate;
}

Gate release_remove(const Pass *pass)
{
    Release *release = pass->release;
    release->stepping_outdated = false;
    /* An edit or a request is the way to try a failed hook again. */
    if (release->removal && release->removal_changes != release->changes)
        sync_free(TAKE(release->removal));
    if (!release->removal) {
        SyncHost host = release_host(release);
        AUTO_JSON json_t *none = json_object();
        release->removal =
            sync_new_removal(release->inventory, json_at(pass->object, "lifecycle") ?: none,
                             &pass->settings->policy, &host);
        if (release->removal_changes)
            sync_restart(release->removal);
        release->removal_changes = release->changes;
    }
    return release_step(pass, release->removal);
}
