/* What other Releases and its Fleet know of a Release, and how they hear of changes. */
#include "control/release/release.h"

#include "io/loop.h"

/* For the watch to bring what has been written. */
#define PLACED_WITHIN SECOND

void summary_follow(Release *leader, const Release *follower)
{
    map_put(&leader->summary.followers, follower->managed.key, leader);
}

static void wake_followers(Release *release)
{
    MAP_EACH (&release->summary.followers, slot) {
        Managed *follower = map_get(&release->managed.reconciler->objects, slot->key);
        if (follower)
            managed_wake(follower);
    }
    map_free(&release->summary.followers);
}

void summary_announce(Release *release)
{
    neighbours_enlist(release);
    releases_of(release)->fleets.hear(release, NEWS_SUMMARY);
    wake_followers(release);
}

void summary_withdraw(Release *release)
{
    if (release->summary.applied)
        releases_of(release)->fleets.hear(release, NEWS_SUMMARY);
    release->summary.applied = false;
    neighbours_enlist(release);
}

void summary_begin_placing(Release *release)
{
    if (!release->spec.follows_nested)
        return;
    release->summary.placing_until = NEVER;
    summary_announce(release);
}

Millis summary_end_placing(Release *release)
{
    Millis *until = &release->summary.placing_until, now = clock_steady();
    *until = MIN(*until, now + PLACED_WITHIN);
    if (*until > now)
        return clock_now() + *until - now;
    if (*until) {
        *until = 0;
        summary_announce(release);
    }
    return NEVER;
}

void summary_note_removed(Release *release)
{
    release->summary.removed = true;
    wake_followers(release);
}

void summary_clear(Release *release)
{
    wake_followers(release);
    free(release->summary.trouble);
}

static void share_membership(Release *release)
{
    Summary *summary = &release->summary;
    const Membership *fresh = &release->state.membership;
    bool news = fresh->state != summary->membership.state ||
                fresh->healthy_since != summary->membership.healthy_since ||
                summary->changes != release->freshness.changes;
    summary->membership = *fresh;
    summary->changes = release->freshness.changes;
    if (news)
        releases_of(release)->fleets.hear(release, NEWS_SUMMARY);
}

void summary_take_slot(Release *release)
{
    member_take_slot(&release->state);
    share_membership(release);
}

bool condition_is_failure(const Condition *healthy)
{
    return reason_find(healthy->reason)->severity == SEVERITY_FAILURE;
}

static void update_membership(const Pass *pass, const Gate *gate, const Condition *healthy)
{
    Release *release = pass->release;
    const Run *last = history_last(release->link.inventory);
    ReleaseFacts facts = {0};
    releases_of(release)->fleets.observe(release, &facts);
    member_decide(&release->state,
                  &(MemberFacts){.gate = gate,
                                 .in_fleet = facts.fleet.key,
                                 .pinned = json_at(pass->object, "pin"),
                                 .deployed = release->runs.current,
                                 .has_begun = release->runs.current && !release->runs.next,
                                 .assessed = pass->policy.health,
                                 .healthy = healthy->status == CONDITION_TRUE,
                                 .unhealthy = condition_is_failure(healthy),
                                 .soak = facts.fleet.soak,
                                 .sync = last->number,
                                 .render = last->id,
                                 .sync_failed = last->state == RUN_FAILED,
                                 .rolled_back = last->kind == RUN_ROLLBACK,
                                 .applied_at = last->applied_at,
                                 .healthy_at = last->healthy_at},
                  clock_now());
    share_membership(release);
}

/* By its status, so that a restart does not change it. */
static Millis unrenderable_since(const Pass *pass, const Gate *gate)
{
    if (!pass->release->render.failure && !str_eq(gate->reason, REASON_NOT_TRANSLATED))
        return 0;
    const json_t *applied = json_condition(pass->object, "Applied");
    Millis since = clock_now();
    if (str_eq(json_str(applied, "status"), "False"))
        time_parse(json_text(applied, "lastTransitionTime"), &since);
    return since;
}

void summary_update(const Pass *pass, const Gate *gate, Condition *applied,
                    const Condition *healthy)
{
    Release *release = pass->release;
    Summary *summary = &release->summary, old = *summary;
    summary->applied = applied->status == CONDITION_TRUE;
    summary->barred = pass->barred;
    summary->awaits_approval = str_eq(gate->reason, REASON_WAITING_FOR_APPROVAL);
    summary->unrenderable_since = unrenderable_since(pass, gate);
    summary->assessed = pass->policy.health;
    summary->healthy = healthy->status == CONDITION_TRUE;
    if (release->runs.current)
        summary->applied_at = history_last(release->link.inventory)->applied_at;
    const char *trouble = !summary->applied  ? applied->message
                          : summary->healthy ? NULL
                                             : healthy->message;
    update_membership(pass, gate, healthy);
    MemberState state = summary->membership.state;
    if (reason_has(gate->reason, CUT_OFF) && (state == MEMBER_FAILED || state == MEMBER_SYNCING))
        message_format(applied->message,
                       "%s; its Fleet counts it as %s until its content changes or it is pinned",
                       applied->message, member_state_name(state));
    if (summary->applied == old.applied && summary->assessed == old.assessed &&
        summary->healthy == old.healthy &&
        !summary->unrenderable_since == !old.unrenderable_since && str_eq(trouble, old.trouble))
        return;
    str_assign(&summary->trouble, trouble);
    summary_announce(release);
}
