/* A Release's conditions and status. */
#include "control/release/release.h"

#include "base/log.h"
#include "control/runtime/tenants.h"
#include "graph/update.h"
#include "io/loop.h"
#include "sync/delete/deferred.h"

/* A change of no more than words and counts is written at most this often. */
#define DETAIL_INTERVAL ((Millis)500)
#define RETRY_AFTER (2 * SECOND)
/* Fewer Releases than this are not in each other's way. */
enum { CROWD = 16 };

static Condition applied_condition(const Pass *pass, const Gate *gate)
{
    const Release *release = pass->release;
    Condition applied = {CONDITION_FALSE, gate->reason, ""};
    message_format(applied.message, "%s", gate->message);
    if (gate->answer != GATE_GO)
        return applied;
    applied = (Condition){CONDITION_TRUE, REASON_APPLIED, ""};
    message_format(applied.message, "revision %s is applied", sync_revision(release->runs.current));
    if (release->runs.pinned) {
        applied.reason = REASON_PINNED;
        message_format(applied.message, "%s, and pinned until `convoy release unpin`",
                       applied.message);
    } else if (release->freshness.source_was_down)
        message_format(applied.message, "%s; there may be a newer one, but %s %s does not answer",
                       applied.message, release->spec.source_kind->resource.kind,
                       release->spec.source.key);
    /* It stays applied, so that drift which is meant to stay holds no other Release. */
    Gate drift = pass->policy.reports_drift ? sync_drift_gate(release->runs.current) : gate_go();
    if (drift.answer != GATE_GO) {
        applied.reason = REASON_DRIFTED;
        message_format(applied.message, "%s; %s, and syncPolicy.selfHeal is false", applied.message,
                       drift.message);
    }
    char deferred[MESSAGE_SIZE];
    deferred_describe(release->runs.current, deferred);
    if (*deferred)
        message_format(applied.message, "%s; %s", applied.message, deferred);
    return applied;
}

static Condition healthy_condition(const Pass *pass, Millis *look_again)
{
    Sync *current = pass->release->runs.current;
    if (pass->release->managed.deleting)
        return (Condition){CONDITION_UNKNOWN, REASON_DELETING, "it is being deleted"};
    if (!pass->policy.health)
        return (Condition){CONDITION_UNKNOWN, REASON_NO_HEALTH_ASSESSMENT,
                           "spec.healthAssessment selects no rule set"};
    if (!current)
        return (Condition){CONDITION_UNKNOWN, REASON_NOT_APPLIED, "nothing is applied yet"};
    SyncHealth health = sync_health(current);
    *look_again = MIN(*look_again, health.look_again);
    Health worst = health.worst.health;
    Condition healthy = {worst == HEALTH_HEALTHY ? CONDITION_TRUE
                         : worst == HEALTH_PROGRESSING || worst == HEALTH_UNKNOWN
                             ? CONDITION_UNKNOWN
                             : CONDITION_FALSE,
                         health_name(worst), ""};
    if (worst == HEALTH_HEALTHY) {
        message_format(healthy.message, "%zu of %zu objects are healthy", health.healthy,
                       health.total);
        return healthy;
    }
    message_format(healthy.message, "%s", health.worst.message);
    Millis limit = pass->policy.health_deadline;
    Millis deadline = worst == HEALTH_SUSPENDED ? NEVER : sync_health_deadline(current, limit);
    if (clock_now() < deadline) {
        *look_again = MIN(*look_again, deadline);
        return healthy;
    }
    healthy.status = CONDITION_FALSE;
    healthy.reason = REASON_DEADLINE_EXCEEDED;
    message_format(healthy.message, "not healthy within %s: %s", duration_text(limit).text,
                   health.worst.message);
    return healthy;
}

static ConditionStatus in_sync(const Release *release, const Condition *applied)
{
    if (applied->status == CONDITION_TRUE)
        return str_eq(applied->reason, REASON_DRIFTED) ? CONDITION_FALSE : CONDITION_TRUE;
    /* There is no render to compare with, or no cluster. */
    return release->render.failure || !release_newest(release) ||
                   reason_has(applied->reason, CUT_OFF | NO_CONTENT)
               ? CONDITION_UNKNOWN
               : CONDITION_FALSE;
}

static const Condition *decides_readiness(const Pass *pass, const Condition *applied,
                                          const Condition *healthy)
{
    return applied->status != CONDITION_TRUE || !pass->policy.health ? applied : healthy;
}

static json_t *build_status(const Pass *pass, const Condition *applied, const Condition *healthy)
{
    Release *release = pass->release;
    const Runs *runs = &release->runs;
    const json_t *object = pass->object;
    json_t *status = status_new(object);
    Sync *shown = runs->removal ?: runs->current;
    AUTO_JSON json_t *progress = shown ? sync_status(shown) : NULL;
    json_object_update(status, progress);
    if (json_array_size(json_at(status, "waves")) == 0)
        json_object_del(status, "waves");
    if (release->render.revision)
        json_set_text(status, "revision", release->render.revision);
    bool is_applied =
        applied->status == CONDITION_TRUE || str_eq(applied->reason, REASON_ROLLED_BACK);
    json_set_text(status, "appliedRevision",
                  runs->current && is_applied ? sync_revision(runs->current)
                                              : json_str(object, "status.appliedRevision"));
    if (!json_at(status, "lastAppliedAt"))
        json_set_text(status, "lastAppliedAt", json_str(object, "status.lastAppliedAt"));
    release_state_write(&release->state, status);
    if (reason_is_about(applied->reason, TOPIC_TIME))
        json_set_text(status, "heldRollbackAt", runs->rollback_request);
    json_object_update(status, json_object_get(pass->waits, applied->reason));
    json_object_set(status, "contentSchedule", (json_t *)release_content_schedule(pass));

    const Condition *ready = decides_readiness(pass, applied, healthy);
    status_add_condition(status, object, "Applied", applied->status, applied->reason,
                         applied->message);
    status_add_condition(status, object, "Healthy", healthy->status, healthy->reason,
                         healthy->message);
    status_add_condition(status, object, "InSync", in_sync(release, applied), applied->reason,
                         applied->message);
    status_add_ready(status, object, ready->status == CONDITION_TRUE, ready->reason,
                     ready->message);
    release_updates_add_status(release, object, ready->status == CONDITION_TRUE, status);
    release_add_progress(pass, status);
    tenancy_publish(release->managed.controller, status);
    return status;
}

static bool changes_at(const json_t *before, const json_t *after, const char *path)
{
    const json_t *old = json_at(before, path), *fresh = json_at(after, path);
    return (old || fresh) && !json_equal(old, fresh);
}

static bool is_news(const json_t *before, const json_t *after)
{
    static const char *const stored[] = {"observedGeneration",
                                         "lastHandledSyncAt",
                                         "lastHandledRollbackAt",
                                         "syncPending",
                                         "candidate",
                                         "rollout",
                                         "brokenBy",
                                         "updates",
                                         "content",
                                         "approval"};
    for (size_t i = 0; i < COUNT(stored); i++)
        if (changes_at(before, after, stored[i]))
            return true;
    return reason_changes(before, after, "Applied") || reason_changes(before, after, "Healthy") ||
           reason_changes(before, after, CONDITION_UP_TO_DATE) ||
           json_array_size(json_at(before, "waves")) != json_array_size(json_at(after, "waves"));
}

bool releases_are_a_crowd(const Release *release)
{
    return release->managed.reconciler->objects.count >= CROWD;
}

void release_note_same_render(Release *release)
{
    if (releases_are_a_crowd(release))
        release->outbox.same_render_at = release->outbox.same_render_at ?: clock_steady();
}

/* How long a status may stay unwritten. A commit leaves most Releases of a repository as they are,
 * and their writes must not get in the way of the few that it changes. */
static Millis time_to_write(const Outbox *outbox, const json_t *before, const json_t *after)
{
    if (is_news(before, after))
        return 0;
    Millis since =
        changes_at(before, after, "revision") ? outbox->same_render_at : outbox->written_at;
    return since ? since + DETAIL_INTERVAL - clock_steady() : 0;
}

Millis release_publish(const Pass *pass, const Gate *gate)
{
    Release *release = pass->release;
    Millis updates_due = release_updates_due(release);
    Millis look_again = MIN(gate->look_again, updates_due);
    Condition applied = applied_condition(pass, gate);
    Condition healthy = healthy_condition(pass, &look_again);
    summary_update(pass, gate, &applied, &healthy);
    release_updates_note_health(release, healthy.status == CONDITION_TRUE,
                                condition_is_failure(&healthy));
    const Condition *ready = decides_readiness(pass, &applied, &healthy);
    release_measure(release, applied.reason, applied.status == CONDITION_TRUE,
                    ready->status == CONDITION_TRUE ? NULL : ready->reason);
    AUTO_JSON json_t *status = build_status(pass, &applied, &healthy);
    AUTO_JSON json_t *before = json_incref(json_at(pass->object, "status"));
    bool differs = !json_equal(before, status);
    Millis rest = differs ? time_to_write(&release->outbox, before, status) : 0;
    if (rest > 0)
        return MIN(look_again, clock_now() + rest);
    release->outbox.same_render_at = 0;
    if (!differs)
        return look_again;
    Err err;
    if (!managed_write_status(&release->managed, pass->object, status, &err)) {
        if (err.kind != ERR_CANCELLED)
            log_warn("%s", err.text);
        return MIN(look_again, clock_now() + RETRY_AFTER);
    }
    release->outbox.written_at = clock_steady();
    release_announce(pass, before);
    return look_again;
}
