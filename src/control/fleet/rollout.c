/* The answers that a Fleet gives its Releases. Nothing here waits. */
#include "control/fleet/fleet.h"

#include "api/names.h"
#include "io/loop.h"

Fleet *fleet_of(const Release *release)
{
    Fleet *fleet = release->spec.fleet_key ? map_get(&release->managed.controller->fleets->objects,
                                                     release->spec.fleet_key)
                                           : NULL;
    return fleet && str_eq(fleet->managed.uid, release->spec.fleet_uid) ? fleet : NULL;
}

bool fleet_pauses(const Fleet *fleet, const Release *release)
{
    if (release->spec.fleet_key)
        return str_eq(release->spec.fleet_key, fleet->managed.key);
    const char *key = release->managed.key;
    const char *made_by = release->spec.fleet_label;
    size_t len = strlen(fleet->managed.key), namespace_len = strcspn(key, "/") + 1;
    if (!*release->spec.fleet_spec.hex || strncmp(key, fleet->managed.key, namespace_len) != 0)
        return false;
    return made_by ? str_eq(made_by, fleet->managed.key + namespace_len)
                   : str_starts(key, fleet->managed.key) && key[len] == '-';
}

static const Fleet *paused_fleet_of(const Release *release)
{
    const Fleet *owner = fleet_of(release);
    if (owner || !*release->spec.fleet_spec.hex)
        return owner && owner->paused ? owner : NULL;
    MAP_EACH (&release->managed.controller->fleets->objects, slot) {
        const Fleet *fleet = slot->value;
        if (fleet->paused && fleet_pauses(fleet, release))
            return fleet;
    }
    return NULL;
}

Member *member_of(const Release *release)
{
    const Fleet *fleet = fleet_of(release);
    return fleet ? map_get(&fleet->plan.members, release->managed.key) : NULL;
}

Release *member_release(const Fleet *fleet, const Member *member)
{
    Release *release = map_get(&fleet->managed.controller->releases->objects, member->key);
    return release && fleet_of(release) == fleet ? release : NULL;
}

/* Earlier stages have to try these values first, and the others may hold a render of values that
 * have just been taken back. */
static void recheck_siblings(const Fleet *fleet, const Member *own)
{
    for (size_t i = 0; i < own->lineup->member_count; i++) {
        Release *sibling = member_release(fleet, &own->lineup->members[i]);
        if (sibling && &own->lineup->members[i] != own)
            release_note_change(sibling);
    }
}

void fleet_hear(const Release *release, MemberNews news)
{
    Fleet *fleet = fleet_of(release);
    if (!fleet)
        return;
    Member *member = map_get(&fleet->plan.members, release->managed.key);
    if (member && !member->stale) {
        member->stale = true;
        SLIST_INSERT_HEAD(&member->lineup->stale, member, stale_link);
    }
    if (member && news == NEWS_SPEC)
        member->written_at = 0;
    if (member && (news == NEWS_INPUTS || news == NEWS_VALUES) && fleet_has_order(&fleet->plan))
        fleet_note_inputs(fleet, member, release);
    if (member && news == NEWS_VALUES && fleet_has_order(&fleet->plan))
        recheck_siblings(fleet, member);
    fleet->members_differ |= news == NEWS_SPEC;
    managed_wake(&fleet->managed);
}

bool fleet_has_order(const FleetPlan *plan)
{
    return plan->stage_count > 1 || plan->max_failures != SIZE_MAX;
}

bool member_matches(const Member *member, const Release *release)
{
    return !member->error && digest_eq(&release->spec.fleet_spec, &member->spec) &&
           release->fleet_generation == release->spec.generation;
}

MemberState member_state(const Fleet *fleet, const Member *member)
{
    if (member->foreign)
        return member_counts_as(member->reported, fleet->sharing.believed & SHARD(member->shard),
                                true);
    const Release *release = member_release(fleet, member);
    if (!release || release->managed.deleting)
        return MEMBER_PENDING;
    const Summary *summary = &release->summary;
    /* Where nothing waits for health, a Release need not assess it. */
    return member_counts_as(summary->membership.state,
                            summary->applied && !release_is_out_of_date(release) &&
                                member_matches(member, release),
                            summary->assessed || fleet_has_order(&fleet->plan));
}

Millis member_healthy_since(const Fleet *fleet, const Member *member)
{
    if (member->foreign)
        return member->reported_healthy_since;
    const Release *release = member_release(fleet, member);
    return release ? release->summary.membership.healthy_since : 0;
}

bool fleet_has_heard_all(const Fleet *fleet)
{
    MAP_EACH (&fleet->plan.members, slot) {
        const Member *member = slot->value;
        const Release *release = member->foreign ? NULL : member_release(fleet, member);
        if (member->foreign && (member->reported == MEMBER_UNKNOWN ||
                                !(fleet->sharing.believed & SHARD(member->shard))))
            return false;
        if (release && (release->summary.changes != release->freshness.changes ||
                        release_is_out_of_date(release)))
            return false;
    }
    return true;
}

void fleet_recount(Fleet *fleet)
{
    for (size_t i = 0; i < fleet->plan.lineup_count; i++)
        fleet->plan.lineups[i].counted = false;
}

static void count_in(const Fleet *fleet, Member *member)
{
    member->counted_as = member_state(fleet, member);
    stage_count(&member->lineup->stages[member->stage], member->counted_as,
                member_healthy_since(fleet, member));
}

static void count_all(const Fleet *fleet, Lineup *lineup)
{
    for (size_t i = 0; i < fleet->plan.stage_count; i++) {
        memset(lineup->stages[i].members, 0, sizeof lineup->stages[i].members);
        lineup->stages[i].healthy_since = 0;
    }
    for (size_t i = 0; i < lineup->member_count; i++)
        count_in(fleet, &lineup->members[i]);
    lineup->counted = true;
}

/* Every member asks, so this must not cost as much as the lineup is large. A stage's healthy_since
 * only rises here, which can prolong a soak until the Fleet's next pass counts all. */
static void count_stale(const Fleet *fleet, Lineup *lineup)
{
    for (Member *member; (member = SLIST_FIRST(&lineup->stale));) {
        SLIST_REMOVE_HEAD(&lineup->stale, stale_link);
        member->stale = false;
        lineup->stages[member->stage].members[member->counted_as]--;
        count_in(fleet, member);
    }
}

Rollout lineup_rollout(const Fleet *fleet, Lineup *lineup)
{
    if (!lineup->counted)
        count_all(fleet, lineup);
    count_stale(fleet, lineup);
    return (Rollout){fleet->managed.key,       lineup->stages, fleet->plan.stage_count,
                     fleet->plan.max_failures, fleet->query,   NULL};
}

/* If not, it is woken with all others when there is a new plan, or once its spec is found right. */
static bool member_is_planned(const Release *release)
{
    const Member *member = member_of(release);
    return member && fleet_of(release)->changes == fleet_of(release)->changes_seen &&
           member_matches(member, release) && !release_is_out_of_date(release);
}

void fleet_observe(const Release *release, ReleaseFacts *facts)
{
    const Fleet *fleet = fleet_of(release);
    Member *member = member_of(release);
    FleetView *view = &facts->fleet;
    *view =
        (FleetView){release->spec.fleet_key, .gone = !fleet, .has_problem = fleet && fleet->problem,
                    .soak = member ? member->lineup->stages[member->stage].soak : NEVER};
    if (member && member->lineup->stages[member->stage].needs_approval)
        view->approval_stage = member->lineup->stages[member->stage].name;
    const Fleet *paused = facts->paused_by.key ? NULL : paused_fleet_of(release);
    if (paused) {
        facts->paused_by = (ObjectRef){resource_fleets.kind, paused->managed.key};
        facts->pause_reason = paused->pause_reason;
    }
    view->planned = member_is_planned(release);
    if (facts->move != MOVE_SYNC || !view->planned || !fleet_has_order(&fleet->plan))
        return;
    view->rollout = lineup_rollout(fleet, member->lineup);
    view->rollout.asker = &member->counted_as;
    view->stage = member->stage;
}

void fleet_subscribe(const Release *release, const Gate *gate)
{
    Member *member = member_of(release);
    if (!member)
        return;
    /* An approval comes as an edit of the Release, which wakes it. */
    bool asking = reason_is_about(gate->reason, TOPIC_STAGE) &&
                  !str_eq(gate->reason, REASON_WAITING_FOR_APPROVAL) && member_is_planned(release);
    if (asking && !member->asking)
        managed_wake(&fleet_of(release)->managed);
    member->asking = asking;
    if (asking)
        member->shown = digest_of_text(gate->message);
}

static Millis wake_stage(Fleet *fleet, Lineup *lineup, size_t index, Millis *query_due)
{
    Rollout rollout = lineup_rollout(fleet, lineup);
    const Stage *stage = &lineup->stages[index];
    Millis own_query_due = NEVER;
    Gate gate = rollout_gate(&rollout, index, clock_now(), &own_query_due);
    bool open = gate.answer == GATE_GO;
    size_t slots = open ? stage_free_slots(stage) : 0;
    /* While slots are being filled, those who get none are left as they are. */
    bool rewords = slots == 0;
    Digest shown = digest_of_text(open ? rollout_slot_gate(&rollout, index).message : gate.message);
    Millis look_again = NEVER;
    for (size_t i = 0; i < lineup->member_count; i++) {
        Member *member = &lineup->members[i];
        Release *release =
            member->stage == index && member->asking ? member_release(fleet, member) : NULL;
        if (!release)
            continue;
        *query_due = MIN(*query_due, own_query_due);
        look_again = MIN(look_again, gate.look_again);
        if (rewords ? digest_eq(&shown, &member->shown) : slots == 0)
            continue;
        slots -= !rewords;
        member->asking = false;
        managed_wake(&release->managed);
        look_again = clock_now(); /* it may be held by something else, and leave its slot */
    }
    return look_again;
}

Millis fleet_wake_members(Fleet *fleet, Millis *query_due)
{
    *query_due = NEVER;
    Millis look_again = NEVER;
    for (size_t i = 0; i < fleet->plan.lineup_count; i++) {
        for (size_t stage = 0; stage < fleet->plan.stage_count; stage++) {
            Millis due = wake_stage(fleet, &fleet->plan.lineups[i], stage, query_due);
            look_again = MIN(look_again, due);
        }
    }
    return look_again;
}
