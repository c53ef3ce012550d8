/* The answers that a Fleet gives its Releases. Nothing here waits. */
#include "control/fleet/fleet.h"

#include "io/loop.h"

Fleet *fleet_of(const Release *release)
{
    Fleet *fleet = release->fleet_key
                       ? map_get(&release->managed.controller->fleets->objects, release->fleet_key)
                       : NULL;
    return fleet && str_eq(fleet->managed.uid, release->fleet_uid) ? fleet : NULL;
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

void fleet_note_member(const Release *release, bool spec_changed)
{
    Fleet *fleet = fleet_of(release);
    if (!fleet)
        return;
    Member *member = map_get(&fleet->plan.members, release->managed.key);
    if (member && !member->stale) {
        member->stale = true;
        SLIST_INSERT_HEAD(&member->lineup->stale, member, stale_link);
    }
    if (member && spec_changed)
        member->written_at = 0;
    fleet->members_differ |= spec_changed;
    managed_wake(&fleet->managed);
}

bool fleet_has_order(const FleetPlan *plan)
{
    return plan->stage_count > 1 || plan->max_failures != SIZE_MAX;
}

/* Earlier stages have to try these values first, and the others may hold a render of values that
 * have just been taken back. */
void fleet_recheck_siblings(const Release *release)
{
    const Fleet *fleet = fleet_of(release);
    const Member *own = member_of(release);
    if (!own || !fleet_has_order(&fleet->plan))
        return;
    fleet_note_member(release, false); /* its health was that of the old values */
    for (size_t i = 0; i < own->lineup->member_count; i++) {
        Release *sibling = member_release(fleet, &own->lineup->members[i]);
        if (sibling && sibling != release)
            release_note_change(sibling);
    }
}

bool fleet_is_soaking(const Release *release)
{
    const Member *member = member_of(release);
    return member && clock_now() < release->standing.healthy_since +
                                       member->lineup->stages[member->stage].soak;
}

bool member_matches(const Member *member, const Release *release)
{
    return !member->error && digest_eq(&release->fleet_spec, &member->spec) &&
           release->fleet_generation == release->generation;
}

MemberState member_state(const Fleet *fleet, const Member *member)
{
    if (member->foreign)
        return member->reported == MEMBER_HEALTHY &&
                       !(fleet->sharing.believed & SHARD(member->shard))
                   ? MEMBER_PENDING
                   : member->reported;
    const Release *release = member_release(fleet, member);
    if (!release || release->deleting)
        return MEMBER_PENDING;
    const Standing *standing = &release->standing;
    bool current =
        standing->applied && !release_is_out_of_date(release) && member_matches(member, release);
    /* Where nothing waits for health, a Release need not assess it. */
    if (current && !standing->assessed && !fleet_has_order(&fleet->plan))
        return MEMBER_HEALTHY;
    /* Health counts only for what is offered now, and a failure until something else is tried. */
    return !current && standing->member == MEMBER_HEALTHY ? MEMBER_PENDING : standing->member;
}

Millis member_healthy_since(const Fleet *fleet, const Member *member)
{
    if (member->foreign)
        return member->reported_healthy_since;
    const Release *release = member_release(fleet, member);
    return release ? release->standing.healthy_since : 0;
}

bool fleet_has_heard_all(const Fleet *fleet)
{
    MAP_EACH (&fleet->plan.members, slot) {
        const Member *member = slot->value;
        const Release *release = member->foreign ? NULL : member_release(fleet, member);
        if (member->foreign && (member->reported == MEMBER_UNKNOWN ||
                                !(fleet->sharing.believed & SHARD(member->shard))))
            return false;
        if (release &&
            (release->standing.changes != release->changes || release_is_out_of_date(release)))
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
    return (Rollout){fleet->managed.key, lineup->stages, fleet->plan.stage_count,
                     fleet->plan.max_failures, fleet->query};
}

static Gate answer(Fleet *fleet, Member *member, Gate gate)
{
    if (gate.answer != GATE_GO && !member->asking)
        managed_wake(&fleet->managed);
    member->asking = gate.answer != GATE_GO;
    member->shown = digest_of_text(gate.message);
    gate.look_again = NEVER; /* one timer of the Fleet's serves all */
    return gate;
}

static void set_member_state(Release *release, MemberState state)
{
    if (release->standing.member == state)
        return;
    release->standing.member = state;
    fleet_note_member(release, false);
}

Gate fleet_stage_gate(Release *release)
{
    if (!release->fleet_key)
        return gate_go();
    Fleet *fleet = fleet_of(release);
    if (!fleet)
        return gate_wait(REASON_WAITING_FOR_STAGE, NEVER, "its Fleet %s is gone",
                         release->fleet_key);
    Member *member = map_get(&fleet->plan.members, release->managed.key);
    /* It is woken with all others when there is a new plan, or once its spec is found right. */
    if (fleet->changes != fleet->changes_seen || !member || !member_matches(member, release) ||
        release_is_out_of_date(release))
        return gate_wait(REASON_WAITING_FOR_STAGE, NEVER,
                         "Fleet %s has yet to say what this Release should be%s",
                         release->fleet_key, fleet->problem ? "; its status says why" : "");
    if (!fleet_has_order(&fleet->plan))
        return gate_go();
    set_member_state(release, MEMBER_PENDING);
    fleet_note_inputs(fleet, member, release);
    Rollout rollout = lineup_rollout(fleet, member->lineup);
    return answer(fleet, member, rollout_gate(&rollout, member->stage, clock_now(), NULL));
}

Gate fleet_take_slot(Release *release)
{
    Fleet *fleet = fleet_of(release);
    Member *member = member_of(release);
    if (!member || !fleet_has_order(&fleet->plan))
        return gate_go();
    Rollout rollout = lineup_rollout(fleet, member->lineup);
    Gate gate = answer(fleet, member, rollout_slot_gate(&rollout, member->stage));
    if (gate.answer == GATE_GO)
        set_member_state(release, MEMBER_SYNCING);
    return gate;
}

static Millis wake_stage(Fleet *fleet, Lineup *lineup, size_t index, Millis *query_due)
{
    Rollout rollout = lineup_rollout(fleet, lineup);
    const Stage *stage = &lineup->stages[index];
    Millis own_query_due = NEVER;
    Gate gate = rollout_gate(&rollout, index, clock_now(), &own_query_due);
    bool open = gate.answer == GATE_GO;
    size_t places = open ? stage_free_places(stage) : 0;
    /* While places are being filled, those who get none are left as they are. */
    bool rewords = places == 0;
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
        if (rewords ? digest_eq(&shown, &member->shown) : places == 0)
            continue;
        places -= !rewords;
        member->asking = false;
        managed_wake(&release->managed);
        look_again = clock_now(); /* it may be held by something else, and leave its place */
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
