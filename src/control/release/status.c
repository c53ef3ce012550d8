/* A Release's conditions, status and events. */
#include "api/names.h"
#include "base/log.h"
#include "control/fleet/fleet.h"
#include "control/runtime/publish.h"
#include "graph/update.h"
#include "io/loop.h"
#include "sync/deferred.h"

/* A change of no more than words and counts is written at most this often. */
#define DETAIL_INTERVAL ((Millis)500)
#define RETRY_AFTER (2 * SECOND)
/* Fewer Releases than this are not in each other's way. */
enum { CROWD = 16 };

typedef struct {
    ConditionStatus status;
    const char *reason;
    char message[MESSAGE_SIZE];
} Condition;

static Condition applied_condition(const Release *release, const Gate *gate)
{
    Condition applied = {CONDITION_FALSE, gate->reason, ""};
    message_format(applied.message, "%s", gate->message);
    if (gate->answer != GATE_GO)
        return applied;
    applied = (Condition){CONDITION_TRUE, REASON_APPLIED, ""};
    message_format(applied.message, "revision %s is applied", sync_revision(release->current));
    if (release->pinned) {
        applied.reason = REASON_PINNED;
        message_format(applied.message, "%s, and pinned until `convoy release unpin`",
                       applied.message);
    } else if (release->source_was_down)
        message_format(applied.message, "%s; there may be a newer one, but %s %s does not answer",
                       applied.message, release->source_kind->resource.kind, release->source.key);
    char deferred[MESSAGE_SIZE];
    deferred_describe(release->current, deferred);
    if (*deferred)
        message_format(applied.message, "%s; %s", applied.message, deferred);
    return applied;
}

static Condition healthy_condition(Release *release, const ReleaseSettings *settings,
                                   Millis *look_again)
{
    if (release->deleting)
        return (Condition){CONDITION_UNKNOWN, REASON_DELETING, "it is being deleted"};
    if (!settings->policy.health)
        return (Condition){CONDITION_UNKNOWN, REASON_NO_HEALTH_ASSESSMENT,
                           "spec.healthAssessment selects no rule set"};
    if (!release->current)
        return (Condition){CONDITION_UNKNOWN, REASON_NOT_APPLIED, "nothing is applied yet"};
    SyncHealth health = sync_health(release->current);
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
    SyncTimes times = sync_times(release->current);
    Millis since = times.applied_at ?: times.last_wave_at;
    Millis deadline = settings->policy.health_deadline;
    if (!deadline || !since || times.healthy_at || worst == HEALTH_SUSPENDED)
        return healthy;
    if (clock_now() < since + deadline) {
        *look_again = MIN(*look_again, since + deadline);
        return healthy;
    }
    healthy.status = CONDITION_FALSE;
    healthy.reason = REASON_DEADLINE_EXCEEDED;
    message_format(healthy.message, "not healthy within %s: %s", duration_text(deadline).text,
                   health.worst.message);
    return healthy;
}

static void update_standing(Release *release, const Condition *applied, const Condition *healthy,
                            bool assessed)
{
    Standing now = release->standing;
    now.applied = applied->status == CONDITION_TRUE;
    now.assessed = assessed;
    now.healthy = healthy->status == CONDITION_TRUE;
    now.applied_at = release->current ? sync_times(release->current).applied_at : 0;
    const char *trouble = !now.applied ? applied->message : now.healthy ? NULL : healthy->message;
    Standing *standing = &release->standing;
    if (now.applied == standing->applied && now.assessed == standing->assessed &&
        now.healthy == standing->healthy && str_eq(trouble, standing->trouble))
        return;
    now.trouble = xstrdup(trouble);
    free(standing->trouble);
    *standing = now;
    fleet_note_member(release, false);
    peers_wake_followers(release);
}

static void add_waiting(json_t *status, const Release *release, const char *reason)
{
    if (str_eq(reason, REASON_WAITING_FOR_WINDOW))
        status_set_waiting(status, NULL, NULL, release->opens_at);
    else if (str_eq(reason, REASON_WAITING_FOR_CLUSTER))
        status_set_waiting(status, resource_clusters.kind, release->cluster.key, NEVER);
    else if (str_eq(reason, REASON_WAITING_FOR_SOURCE) || str_eq(reason, REASON_SOURCE_FAILED))
        status_set_waiting(status, release->source_kind->resource.kind, release->source.key, NEVER);
    else if (str_eq(reason, REASON_WAITING_FOR_STREAM) && release->updates.stream.reference.key)
        status_set_waiting(status, resource_update_streams.kind,
                           release->updates.stream.reference.key, NEVER);
    else if (release->fleet_key &&
             (str_eq(reason, REASON_WAITING_FOR_STAGE) || str_eq(reason, REASON_WAITING_FOR_SLOT) ||
              str_eq(reason, REASON_ROLLOUT_HALTED)))
        status_set_waiting(status, resource_fleets.kind, release->fleet_key, NEVER);
    else if (str_contains(reason, "ClusterWave") || str_eq(reason, REASON_WAITING_FOR_RELEASES) ||
             str_eq(reason, REASON_PAUSED))
        status_set_waiting(status, release->awaited_kind, release->awaited_key, NEVER);
}

static const Condition *decides_readiness(const Condition *applied, const Condition *healthy)
{
    bool unassessed = str_eq(healthy->reason, REASON_NO_HEALTH_ASSESSMENT);
    return applied->status != CONDITION_TRUE || unassessed ? applied : healthy;
}

static json_t *build_status(Release *release, const json_t *object, const Condition *applied,
                            const Condition *healthy)
{
    json_t *status = status_new(object);
    Sync *shown = release->removal ? release->removal : release->current;
    AUTO_JSON json_t *progress = shown ? sync_status(shown) : NULL;
    json_object_update(status, progress);
    if (json_array_size(json_at(status, "waves")) == 0)
        json_object_del(status, "waves");
    if (release->revision)
        json_set_text(status, "revision", release->revision);
    bool is_applied = applied->status == CONDITION_TRUE;
    json_set_text(status, "appliedRevision",
                  release->current && (is_applied || str_eq(applied->reason, REASON_ROLLED_BACK))
                      ? sync_revision(release->current)
                      : json_str(object, "status.appliedRevision"));
    if (!json_at(status, "lastAppliedAt"))
        json_set_text(status, "lastAppliedAt", json_str(object, "status.lastAppliedAt"));
    json_set_text(status, "lastHandledSyncAt",
                  str_or(release->request_handled, json_str(object, "status.lastHandledSyncAt")));

    json_set_text(
        status, "lastHandledRollbackAt",
        str_or(release->rollback_handled, json_str(object, "status.lastHandledRollbackAt")));

    if (reason_is_about(applied->reason, TOPIC_TIME))
        json_set_text(status, "heldRollbackAt", release->rollback_request);
    add_waiting(status, release, applied->reason);
    if (release_content_schedule(release, object))
        json_object_set(status, "contentSchedule",
                        (json_t *)release_content_schedule(release, object));

    const Condition *deciding = decides_readiness(applied, healthy);
    status_add_condition(status, object, "Applied", applied->status, applied->reason,
                         applied->message);
    status_add_condition(status, object, "Healthy", healthy->status, healthy->reason,
                         healthy->message);
    status_add_condition(status, object, "Ready",
                         deciding->status == CONDITION_TRUE ? CONDITION_TRUE : CONDITION_FALSE,
                         deciding->reason, deciding->message);
    release_updates_add_status(release, object, deciding->status == CONDITION_TRUE, status);
    return status;
}

static bool changes_at(const json_t *before, const json_t *after, const char *path)
{
    const json_t *old = json_at(before, path), *fresh = json_at(after, path);
    return (old || fresh) && !json_equal(old, fresh);
}

static bool reason_changes(const json_t *before, const json_t *after, const char *type)
{
    return changes_at(json_find(json_at(before, "conditions"), "type", type),
                      json_find(json_at(after, "conditions"), "type", type), "reason");
}

static bool is_news(const json_t *before, const json_t *after)
{
    return changes_at(before, after, "observedGeneration") ||
           changes_at(before, after, "updates") ||
           reason_changes(before, after, CONDITION_UP_TO_DATE) ||
           changes_at(before, after, "lastHandledSyncAt") ||
           changes_at(before, after, "lastHandledRollbackAt") ||
           reason_changes(before, after, "Applied") || reason_changes(before, after, "Healthy") ||
           json_array_size(json_at(before, "waves")) != json_array_size(json_at(after, "waves"));
}

void release_note_same_render(Release *release)
{
    if (release->managed.reconciler->objects.count >= CROWD)
        release->same_render_at = release->same_render_at ?: clock_steady();
}

/* How long a status may stay unwritten. A commit leaves most Releases of a repository as they are,
 * and their word on it must not get in the way of the few that it changes. */
static Millis time_to_write(const Release *release, const json_t *before, const json_t *after)
{
    if (is_news(before, after))
        return 0;
    Millis since = changes_at(before, after, "revision") ? release->same_render_at
                                                         : release->status_written_at;
    return since ? since + DETAIL_INTERVAL - clock_steady() : 0;
}

static void announce_updates(const Release *release, const json_t *object, const json_t *before)
{
    static const char *const warnings[] = {REASON_DEAD_END, REASON_UNKNOWN_VERSION,
                                           REASON_NOT_ALLOWED, REASON_FAILED_BEFORE,
                                           REASON_TOO_MANY_FAILURES};
    const json_t *condition = json_condition(object, CONDITION_UP_TO_DATE);
    const char *reason = json_str(condition, "reason");
    if (!reason || !reason_changes(before, json_at(object, "status"), CONDITION_UP_TO_DATE) ||
        str_eq(reason, REASON_WAITING_FOR_HEALTH) || str_eq(reason, REASON_NOT_APPLIED))
        return;
    bool warning = false;
    for (size_t i = 0; i < COUNT(warnings); i++)
        warning |= str_eq(reason, warnings[i]);
    managed_event(&release->managed, object, warning, reason, json_text(condition, "message"));
}

static void announce(Release *release, const json_t *object, const json_t *before, const Gate *gate,
                     const Condition *applied, const Condition *healthy)
{
    const json_t *after = json_at(object, "status");
    bool passing = str_eq(applied->reason, REASON_APPLYING) ||
                   str_eq(applied->reason, REASON_WAITING_FOR_SOURCE);
    if (!passing &&
        (reason_changes(before, after, "Applied") || changes_at(before, after, "revision")))
        managed_event(&release->managed, object,
                      gate->answer == GATE_STOP ||
                          (gate->answer == GATE_WAIT && !str_starts(gate->reason, "Waiting") &&
                           !str_eq(gate->reason, REASON_DELETING) &&
                           !str_eq(gate->reason, REASON_PAUSED)),
                      applied->reason, applied->message);
    announce_updates(release, object, before);
    /* Health that comes together with Applied is no news of its own. */
    if (reason_changes(before, after, "Healthy") &&
        (healthy->status == CONDITION_FALSE ||
         (healthy->status == CONDITION_TRUE && !reason_changes(before, after, "Applied"))))
        managed_event(&release->managed, object, healthy->status == CONDITION_FALSE,
                      healthy->reason, healthy->message);
}

Millis release_publish(Release *release, json_t *object, const ReleaseSettings *settings,
                       const Gate *gate)
{
    Millis updates_due = release_updates_due(release);
    Millis look_again = MIN(gate->look_again, updates_due);
    Condition applied = applied_condition(release, gate);
    Condition healthy = healthy_condition(release, settings, &look_again);
    update_standing(release, &applied, &healthy, settings->policy.health);
    bool ill =
        healthy.status == CONDITION_FALSE && !str_eq(healthy.reason, health_name(HEALTH_SUSPENDED));
    release_update_membership(release, object, gate, ill);
    release_updates_note_health(release, healthy.status == CONDITION_TRUE, ill);
    const Condition *ready = decides_readiness(&applied, &healthy);
    release_measure(release, applied.reason, applied.status == CONDITION_TRUE,
                    ready->status == CONDITION_TRUE ? NULL : ready->reason);
    AUTO_JSON json_t *status = build_status(release, object, &applied, &healthy);
    AUTO_JSON json_t *before = json_incref(json_at(object, "status"));
    bool differs = !json_equal(before, status);
    Millis rest = differs ? time_to_write(release, before, status) : 0;
    if (rest > 0)
        return MIN(look_again, clock_now() + rest);
    release->same_render_at = 0;
    if (!differs)
        return look_again;
    Err err;
    if (!managed_write_status(&release->managed, object, status, &err)) {
        if (err.kind != ERR_CANCELLED)
            log_warn("%s", err.text);
        return MIN(look_again, clock_now() + RETRY_AFTER);
    }
    release->status_written_at = clock_steady();
    announce(release, object, before, gate, &applied, &healthy);
    return look_again;
}

static const char *const note_reasons[] = {
    [CHANGE_ADOPTED] = REASON_ADOPTED,        [CHANGE_REPAIRED] = REASON_DRIFT_CORRECTED,
    [CHANGE_DELETED] = REASON_DELETED,        [CHANGE_KEPT] = REASON_KEPT,
    [CHANGE_WARNING] = REASON_WARNING,        [CHANGE_HOOK_RAN] = REASON_HOOK_SUCCEEDED,
    [CHANGE_OVERRIDE] = REASON_WINDOW_IGNORED};

/* Changes of one type become one event, however many there are. */
void release_note(Release *release, const Change *change)
{
    char line[MESSAGE_SIZE];
    message_format(line, "%s%s%s", str_or(change->object, ""),
                   change->object && *change->note ? ": " : "", change->note);
    if (change->object)
        log_debug("Release %s: %s %s", release->managed.key, change_name(change->type), line);
    release_measure_change(change);
    const char *reason = note_reasons[change->type];
    if (!reason)
        return;
    release->notes = release->notes ? release->notes : json_object();
    const char *so_far = json_str(release->notes, reason);
    if (so_far)
        message_format(line, "%s; %s", so_far, line);
    json_set_text(release->notes, reason, line);
}

void release_flush_notes(Release *release, const json_t *object)
{
    AUTO_JSON json_t *notes = TAKE(release->notes);
    const char *reason;
    const json_t *message;
    json_object_foreach (notes, reason, message)
        managed_event(&release->managed, object,
                      str_eq(reason, note_reasons[CHANGE_WARNING]) ||
                          str_eq(reason, note_reasons[CHANGE_OVERRIDE]),
                      reason, json_string_value(message));
}
