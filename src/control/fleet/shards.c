/* A Fleet whose Clusters lie in several shards. The replicas tell each other, in status.shards,
 * where their members stand, and reserve slots among maxConcurrent there.
 *
 * Health counts only for what is offered now, and replicas read their sources at different times.
 * So one that renders anything new changes its token, which begins a round. In each round all read
 * their sources again, and a report of health is believed only within the present round. */
#include "control/fleet/fleet.h"

#include "base/log.h"
#include "control/cluster/placement.h"
#include "control/runtime/publish.h"
#include "io/loop.h"

#define ROUND_EVERY SECOND
#define LOOK_AT_SOURCES_EVERY ((Millis)100)
/* A member that was woken for a slot needs a moment to take it. */
#define KEEP_SPARE_FOR (2 * SECOND)

static const char state_letters[MEMBER_STATES + 1] = "?pshfkr";

bool fleet_is_shared(const Fleet *fleet)
{
    return fleet->managed.controller->shard_count > 1;
}

void fleet_share_plan(Fleet *fleet)
{
    const Controller *controller = fleet->managed.controller;
    Sharing *sharing = &fleet->sharing;
    sharing->plan = (Digest){""};
    sharing->involved = sharing->believed = 0;
    for (size_t i = 0; fleet_is_shared(fleet) && i < fleet->plan.lineup_count; i++) {
        Lineup *lineup = &fleet->plan.lineups[i];
        for (size_t k = 0; k < lineup->member_count; k++) {
            Member *member = &lineup->members[k];
            member->shard = shard_of_cluster(controller, member->cluster_key);
            member->foreign = !controller_holds(controller, member->shard);
            sharing->involved |= SHARD(member->shard);
            AUTO_FREE char *entry =
                xasprintf("%s %s %zu %zu/%zu", member->key, member->spec.hex, member->shard,
                          member->stage, fleet->plan.stage_count);
            digest_add_text(&sharing->plan, entry);
        }
        for (size_t k = 0; k < fleet->plan.stage_count; k++)
            lineup->stages[k].share.withheld = lineup->stages[k].max_concurrent;
    }
}

void fleet_note_inputs(Fleet *fleet, Member *member, const Release *release)
{
    if (!fleet_is_shared(fleet) || digest_eq(&member->inputs, &release->render.inputs))
        return;
    member->inputs = release->render.inputs;
    fleet->sharing.owes_round = true;
    if (fleet->sharing.believed)
        fleet_recount(fleet);
    fleet->sharing.believed = 0;
    managed_wake(&fleet->managed);
}

static bool is_ours(const Fleet *fleet, size_t shard)
{
    return controller_holds(fleet->managed.controller, shard);
}

static json_t *report_of(const Fleet *fleet, const json_t *object, size_t shard)
{
    json_t *report = json_array_get(json_at(object, "status.shards"), shard);
    return str_eq(json_str(report, "plan"), fleet->sharing.plan.hex) ? report : NULL;
}

static int64_t number_in(const json_t *report, const char *list, size_t index)
{
    return MAX(json_integer_value(json_array_get(json_at(report, list), index)), 0);
}

/* With ask, has it listed again. Says whether that has been done, and well, in this round. */
static bool source_is_fresh(Sharing *sharing, Source *source, bool ask)
{
    if (ask || source->asked < sharing->ticket) {
        uint64_t ticket = source_ask(source);
        sharing->ticket = sharing->ticket ?: ticket;
    }
    return source->answered >= sharing->ticket && !source->failure;
}

static bool gives_values_to(const Source *source, const Fleet *fleet)
{
    const char *key;
    json_t *unused;
    json_object_foreach (source->readers, key, unused)
        if (map_get(&fleet->plan.members, key))
            return true;
    return false;
}

static bool inputs_are_fresh(Fleet *fleet, bool ask)
{
    bool fresh = true;
    MAP_EACH (&fleet->plan.members, slot) {
        const Member *member = slot->value;
        Release *release = member->foreign ? NULL : member_release(fleet, member);
        if (!release)
            continue;
        if (release_source(release))
            fresh &= source_is_fresh(&fleet->sharing, release_source(release), ask);
        if (ask && release->render.due != NEVER)
            release_note_change(release);
    }
    MAP_EACH (&fleet->managed.controller->git_repositories->objects, slot)
        if (gives_values_to(slot->value, fleet))
            fresh &= source_is_fresh(&fleet->sharing, slot->value, ask);
    return fresh;
}

/* Gives the wall time at which to look again. */
static Millis follow_round(Fleet *fleet, const json_t *object)
{
    Sharing *sharing = &fleet->sharing;
    MAP_EACH (&fleet->plan.members, slot) {
        Member *member = slot->value;
        if (!member->foreign && member_release(fleet, member))
            fleet_note_inputs(fleet, member, member_release(fleet, member));
    }
    Millis rest = sharing->token_made_at + ROUND_EVERY - clock_steady();
    if (sharing->owes_round && rest > 0) {
        sharing->is_fresh = false;
        return clock_now() + rest;
    }
    if (sharing->owes_round) {
        random_hex(sharing->token, sizeof sharing->token - 1);
        sharing->token_made_at = clock_steady();
        sharing->owes_round = false;
    }
    Digest round = {""};
    for (size_t shard = 0; shard < MOST_SHARDS; shard++)
        if (sharing->involved & SHARD(shard))
            digest_add_text(&round, is_ours(fleet, shard)
                                        ? sharing->token
                                        : json_text(report_of(fleet, object, shard), "token"));
    bool is_new = !digest_eq(&round, &sharing->round);
    if (is_new) {
        sharing->round = round;
        sharing->ticket = 0;
        sharing->is_fresh = false;
    }
    sharing->is_fresh = sharing->is_fresh || inputs_are_fresh(fleet, is_new);
    return sharing->is_fresh ? NEVER : clock_now() + LOOK_AT_SOURCES_EVERY;
}

static MemberState state_by_letter(const char *letters, size_t count, size_t index)
{
    const char *known = index < count ? strchr(state_letters, letters[index]) : NULL;
    return known ? (MemberState)(known - state_letters) : MEMBER_UNKNOWN;
}

static void read_report(Fleet *fleet, size_t shard, const json_t *report)
{
    Sharing *sharing = &fleet->sharing;
    if (!fleet_has_order(&fleet->plan) ||
        (sharing->is_fresh && str_eq(json_str(report, "round"), sharing->round.hex)))
        sharing->believed |= SHARD(shard);
    const char *letters = json_text(report, "members");
    size_t count = strlen(letters), next = 0;
    for (size_t i = 0; i < fleet->plan.lineup_count; i++) {
        Lineup *lineup = &fleet->plan.lineups[i];
        for (size_t k = 0; k < lineup->member_count; k++) {
            Member *member = &lineup->members[k];
            if (member->shard != shard)
                continue;
            member->reported = state_by_letter(letters, count, next++);
            member->reported_healthy_since =
                number_in(report, "healthySince", i * fleet->plan.stage_count + member->stage);
        }
    }
}

static json_t *zeros(size_t count)
{
    json_t *list = json_array();
    while (json_array_size(list) < count)
        json_array_append_new(list, json_integer(0));
    return list;
}

static json_t *make_report(const Fleet *fleet, size_t shard)
{
    const FleetPlan *plan = &fleet->plan;
    AUTO_BUF Buf letters = {0};
    json_t *healthy_since = zeros(plan->lineup_count * plan->stage_count);
    for (size_t i = 0; i < plan->lineup_count; i++) {
        for (size_t k = 0; k < plan->lineups[i].member_count; k++) {
            const Member *member = &plan->lineups[i].members[k];
            if (member->shard != shard)
                continue;
            MemberState state = member_state(fleet, member);
            buf_add(&letters, &state_letters[state], 1);
            json_t *since = json_array_get(healthy_since, i * plan->stage_count + member->stage);
            if (state == MEMBER_HEALTHY)
                json_integer_set(
                    since, MAX(json_integer_value(since), member_healthy_since(fleet, member)));
        }
    }
    const Sharing *sharing = &fleet->sharing;
    json_t *report = json_pack("{s:s,s:s,s:o}", "plan", sharing->plan.hex, "members",
                               buf_text(&letters), "healthySince", healthy_since);
    json_set_text(report, "token", sharing->token);
    json_set_text(report, "round", sharing->is_fresh ? sharing->round.hex : NULL);
    bool stopped = fleet->problem && fleet->problem->answer == GATE_STOP;
    json_set_text(report, "problem", stopped && shard ? fleet->problem->message : NULL);
    return report;
}

/* Says how many slots of one stage this replica wants to hold, and leaves that in share.wanted.
 * Gives those of them that are not in use. */
static size_t plan_slots(Fleet *fleet, const json_t *object, size_t lineup_index, size_t index)
{
    Lineup *lineup = &fleet->plan.lineups[lineup_index];
    Rollout rollout = lineup_rollout(fleet, lineup);
    Stage *stage = &lineup->stages[index];
    Demand demand = {.keeps_spare = clock_steady() < fleet->sharing.keep_spare_until};
    bool open = rollout_gate(&rollout, index, clock_now(), NULL).answer == GATE_GO;
    for (size_t i = 0; i < lineup->member_count; i++) {
        const Member *member = &lineup->members[i];
        if (member->stage != index || member->foreign)
            continue;
        demand.syncing += member_is_syncing(member_state(fleet, member));
        demand.asking += open && member->asking;
    }
    for (size_t shard = 0; shard < MOST_SHARDS; shard++)
        if (fleet->sharing.involved & SHARD(shard) && !is_ours(fleet, shard))
            demand.spare_elsewhere +=
                (size_t)number_in(report_of(fleet, object, shard), "spare",
                                  lineup_index * fleet->plan.stage_count + index);
    stage->share.wanted = stage_slots_wanted(stage, &demand);
    stage->share.syncing_elsewhere = stage_syncing(stage) - demand.syncing;
    return stage->share.wanted - demand.syncing;
}

/* Slots are given back before the others are told, and taken only once they have been. */
static void settle_slots(Fleet *fleet, bool told)
{
    for (size_t i = 0; i < fleet->plan.lineup_count; i++) {
        for (size_t k = 0; k < fleet->plan.stage_count; k++) {
            Stage *stage = &fleet->plan.lineups[i].stages[k];
            Share *share = &stage->share;
            if (told && share->wanted > share->held)
                fleet->sharing.keep_spare_until = clock_steady() + KEEP_SPARE_FOR;
            share->held = told ? share->wanted : MIN(share->held, share->wanted);
            size_t accounted = share->held + share->syncing_elsewhere;
            share->withheld = stage->max_concurrent - MIN(stage->max_concurrent, accounted);
        }
    }
}

static json_t *with_our_reports(Fleet *fleet, const json_t *object)
{
    AUTO_JSON json_t *spare = json_array();
    for (size_t i = 0; i < fleet->plan.lineup_count; i++)
        for (size_t k = 0; k < fleet->plan.stage_count; k++)
            json_array_append_new(spare, json_integer((json_int_t)plan_slots(fleet, object, i, k)));
    json_t *reports = json_array();
    for (size_t shard = 0; shard < fleet->managed.controller->shard_count; shard++) {
        json_t *report = !is_ours(fleet, shard)
                             ? json_incref(json_array_get(json_at(object, "status.shards"), shard))
                         : fleet->sharing.involved & SHARD(shard) ? make_report(fleet, shard)
                                                                  : NULL;
        if (report && spare && is_ours(fleet, shard))
            json_object_set_new(report, "spare", TAKE(spare));
        json_array_append_new(reports, report ?: json_object());
    }
    return reports;
}

Millis fleet_exchange_reports(Fleet *fleet, json_t *object)
{
    if (!fleet_is_shared(fleet) || fleet->changes != fleet->changes_seen)
        return NEVER;
    Sharing *sharing = &fleet->sharing;
    Millis look_again = fleet_has_order(&fleet->plan) ? follow_round(fleet, object) : NEVER;
    sharing->believed = 0;
    for (size_t shard = 0; shard < MOST_SHARDS; shard++)
        if (sharing->involved & SHARD(shard) && !is_ours(fleet, shard))
            read_report(fleet, shard, report_of(fleet, object, shard));
    fleet_recount(fleet);

    AUTO_JSON json_t *status = json_copy(json_at(object, "status")) ?: json_object();
    json_object_set_new(status, "shards", with_our_reports(fleet, object));
    settle_slots(fleet, false);
    Err err;
    /* A write that may have been stored makes our copy no proof that there is nothing to write. */
    if (sharing->is_unsure)
        json_object_del(object, "status");
    bool told = managed_swap_status(&fleet->managed, object, status, &err);
    sharing->is_unsure = !told;
    if (told) {
        settle_slots(fleet, true);
    } else if (err.status != HTTP_CONFLICT && err.kind != ERR_CANCELLED) {
        log_warn("%s", err.text);
        look_again = MIN(look_again, clock_now() + SECOND);
    }
    Millis kept_for = sharing->keep_spare_until - clock_steady();
    return kept_for > 0 ? MIN(look_again, clock_now() + kept_for) : look_again;
}

const char *fleet_problem_elsewhere(const Fleet *fleet, const json_t *object)
{
    for (size_t shard = 1; shard < fleet->managed.controller->shard_count; shard++)
        if (json_str(report_of(fleet, object, shard), "problem"))
            return json_str(report_of(fleet, object, shard), "problem");
    return NULL;
}
