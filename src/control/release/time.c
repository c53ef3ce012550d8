/* The time gate of a Release: pauses, windows and freezes. */
#include "control/fleet/fleet.h"

#include "api/names.h"
#include "control/cluster/cluster.h"
#include "gate/schedule/window.h"
#include "io/loop.h"
#include "io/zones.h"

static Gate paused_by(Release *release, const Managed *holder, const char *reason)
{
    const char *kind = holder->reconciler->ops->resource->kind;
    release_note_awaited(release, holder == &release->managed ? NULL : holder);
    return gate_wait(REASON_PAUSED, NEVER, "%s %s is paused until `convoy resume`%s%s", kind,
                     holder->key, reason ? ": " : "", str_or(reason, ""));
}

Gate release_pause_gate(const Pass *pass)
{
    Release *release = pass->release;
    const Cluster *cluster = cluster_find(release->managed.controller, release->cluster.key);
    const Fleet *fleet = fleet_of(release);
    if (release->paused)
        return paused_by(release, &release->managed,
                         json_annotation(pass->object, ANNOTATION_PAUSE_REASON));
    if (cluster && cluster->paused)
        return paused_by(release, &cluster->managed, cluster->pause_reason);
    return fleet && fleet->paused ? paused_by(release, &fleet->managed, fleet->pause_reason)
                                  : gate_go();
}

const json_t *release_content_schedule(const Release *release, const json_t *object)
{
    const Sync *newest = release->next ? release->next : release->current;
    /* A pin or a rollback does not bring back an old schedule, and a deletion renders nothing. */
    return newest && !sync_is_stored(newest) ? sync_schedule(newest)
                                             : json_at(object, "status.contentSchedule");
}

const char *release_override(const Release *release)
{
    bool fits;
    if (release->removal)
        fits = release->overrides_for_removal;
    else if (release->overrides_for_rollback)
        fits = release->stepping == release->rollback &&
               str_eq(release->rollback_request, release->override_token);
    else
        fits = release->stepping == release->next && !release->request_open;
    return fits ? release->override : NULL;
}

Gate release_window_gate(const Pass *pass, bool begins)
{
    Release *release = pass->release;
    const Cluster *cluster = cluster_find(release->managed.controller, release->cluster.key);
    Schedules schedules = {json_at(pass->object, "spec.schedule"),
                           release_content_schedule(release, pass->object),
                           cluster ? cluster->schedule : NULL, zone_load};
    /* An edit that came during this reconcile has woken another, which knows the new schedule. */
    if (json_int(pass->object, "metadata.generation", 0) != release->generation)
        return gate_wait(REASON_APPLYING, clock_now(), "its spec has just changed");
    Millis now = clock_now();
    Gate gate = window_gate(&schedules, begins ? pass->settings->policy.timeout : 0,
                            begins && release_override(release), now);
    if (gate.answer == GATE_WAIT) {
        release->opens_at = MIN(release->opens_at, gate.look_again);
        gate.look_again = MIN(gate.look_again, now + LONGEST_SLEEP);
    }
    return gate;
}

void release_read_override(Release *release, const json_t *object)
{
    const char *token = json_annotation(object, ANNOTATION_IGNORE_WINDOW);
    const char *reason = json_annotation(object, ANNOTATION_IGNORE_WINDOW_REASON);

    release->overrides_for_rollback =
        str_eq(token, json_annotation(object, ANNOTATION_ROLLBACK_REQUESTED));
    bool asked = release->overrides_for_rollback ||
                 str_eq(token, json_annotation(object, ANNOTATION_SYNC_REQUESTED));
    /* A later request has to give its own reason. */
    if (!asked)
        free(TAKE(release->override));
    if (str_eq(token, release->override_token))
        return;
    str_assign(&release->override_token, token);
    release->overrides_for_removal = release->deleting;
    bool spent = str_eq(token, json_str(object, "status.lastHandledSyncAt")) ||
                 str_eq(token, json_str(object, "status.lastHandledRollbackAt"));
    str_assign(&release->override, token && asked && !spent ? str_or(reason, NULL) : NULL);
}
