/* What a Release's conditions mean to its Fleet. */
#include "control/fleet/fleet.h"

#include "io/loop.h"

static bool is_any(const Gate *gate, const char *one, const char *other)
{
    return str_eq(gate->reason, one) || str_eq(gate->reason, other);
}

static bool is_cut_off(const Gate *gate)
{
    return is_any(gate, REASON_CLUSTER_ERROR, REASON_WAITING_FOR_CLUSTER);
}

/* A cluster that went down with the change may have been brought down by it. */
static MemberState state_when_cut_off(const Release *release)
{
    const Standing *standing = &release->standing;
    if (standing->changes != release->changes)
        return MEMBER_SKIPPED;
    if (standing->member == MEMBER_FAILED)
        return MEMBER_FAILED;
    bool on_trial = standing->member == MEMBER_SYNCING
                        ? !release->next
                        : standing->member == MEMBER_HEALTHY && fleet_is_soaking(release);
    return on_trial ? MEMBER_SYNCING : MEMBER_SKIPPED;
}

static MemberState state_of(const Release *release, const Gate *gate, bool unhealthy)
{
    const Standing *standing = &release->standing;
    if (is_cut_off(gate))
        return state_when_cut_off(release);
    /* Its health says nothing about what the others are to get. */
    if (release->pinned)
        return MEMBER_SKIPPED;
    if (is_any(gate, REASON_WAITING_FOR_SOURCE, REASON_SOURCE_FAILED))
        return standing->member == MEMBER_FAILED || standing->member == MEMBER_SYNCING
                   ? standing->member
                   : MEMBER_PENDING;
    if (is_any(gate, REASON_WINDOW_TOO_SHORT, REASON_INVALID_SCHEDULE))
        return MEMBER_PENDING;
    if (gate->answer == GATE_STOP || str_eq(gate->reason, REASON_ROLLING_BACK))
        return MEMBER_FAILED;
    if (release->next || !release->current)
        return MEMBER_PENDING;
    if (standing->applied && (standing->healthy || unhealthy))
        return standing->healthy ? MEMBER_HEALTHY : MEMBER_FAILED;
    SyncTimes times = sync_times(release->current);
    return times.healthy_at || (times.applied_at && !standing->assessed) ? MEMBER_PENDING
                                                                         : MEMBER_SYNCING;
}

/* What the status says, which outlives the controller. */
static Millis recorded_healthy_since(const json_t *object)
{
    const json_t *healthy = json_condition(object, "Healthy");
    Millis since;
    if (!str_eq(json_str(healthy, "status"), "True") ||
        !time_parse(json_text(healthy, "lastTransitionTime"), &since))
        return clock_now();
    return MIN(since + SECOND, clock_now()); /* it is in whole seconds */
}

void release_update_membership(Release *release, const json_t *object, const Gate *gate,
                               bool unhealthy)
{
    Standing *standing = &release->standing;
    Millis since = standing->healthy_since;
    /* A soak starts again after any ill health or outage, but not after a restart. */
    if ((release->current && !standing->healthy) || is_cut_off(gate)) {
        standing->was_ill = true;
    } else if (release->current) {
        since = standing->was_ill ? clock_now() : since ? since : recorded_healthy_since(object);
        since = MAX(since, sync_times(release->current).healthy_at);
        standing->was_ill = false;
    }
    MemberState state = state_of(release, gate, unhealthy);
    bool news = state != standing->member || since != standing->healthy_since ||
                standing->changes != release->changes;
    standing->member = state;
    standing->healthy_since = since;
    standing->changes = release->changes;
    if (news)
        fleet_note_member(release, false);
}
