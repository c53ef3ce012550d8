/* A Fleet's status: where each stage of each template stands, and what the rollout waits for. */
#include "control/fleet/fleet.h"

#include "control/runtime/publish.h"
#include "io/loop.h"

static const char *const count_names[MEMBER_STATES] = {[MEMBER_PENDING] = "pending",
                                                       [MEMBER_SYNCING] = "syncing",
                                                       [MEMBER_HEALTHY] = "healthy",
                                                       [MEMBER_FAILED] = "failed",
                                                       [MEMBER_SKIPPED] = "skipped"};

static void set_counts(json_t *object, const size_t members[MEMBER_STATES])
{
    for (MemberState state = MEMBER_PENDING; state < MEMBER_STATES; state++) {
        size_t count = members[state] + (state == MEMBER_PENDING ? members[MEMBER_UNKNOWN] : 0);
        json_object_set_new(object, count_names[state], json_integer((json_int_t)count));
    }
}

/* The member that best explains why a stage is not healthy; any stage if that is SIZE_MAX. */
static const Member *most_telling(const Fleet *fleet, const Lineup *lineup, size_t stage,
                                  bool only_failed)
{
    static const int ranks[MEMBER_STATES] = {[MEMBER_SKIPPED] = 1,
                                             [MEMBER_FAILED] = 2,
                                             [MEMBER_UNKNOWN] = 3,
                                             [MEMBER_PENDING] = 4,
                                             [MEMBER_SYNCING] = 5};
    const Member *found = NULL;
    int found_rank = 0;
    for (size_t i = 0; i < lineup->member_count; i++) {
        const Member *member = &lineup->members[i];
        MemberState state = member_state(fleet, member);
        if ((stage == SIZE_MAX || member->stage == stage) && ranks[state] > found_rank &&
            (!only_failed || state == MEMBER_FAILED)) {
            found = member;
            found_rank = ranks[state];
        }
    }
    return found;
}

static Gate blame(const Fleet *fleet, const char *reason, const char *what, const Member *member,
                  const char **awaited)
{
    const Release *release = map_get(&fleet->managed.controller->releases->objects, member->key);
    AUTO_JSON json_t *told = release && member->foreign ? managed_object(&release->managed) : NULL;
    const char *trouble = member->error
                              ?: told  ? json_str(json_condition(told, "Ready"), "message")
                             : release ? release->standing.trouble
                                       : "it is not made yet";
    *awaited = member->key;
    return gate_wait(reason, NEVER, "%s: Release %s: %s", what, member->key,
                     str_or(trouble, "it has yet to be rendered"));
}

/* Go once every member is healthy. */
static Gate lineup_gate(const Fleet *fleet, Lineup *lineup, const char **awaited)
{
    Rollout rollout = lineup_rollout(fleet, lineup);
    char what[MESSAGE_SIZE];
    size_t failures = rollout_failures(&rollout);
    if (failures > rollout.max_failures) {
        message_format(what, "%zu cluster%s failed, and maxFailures allows %zu", failures,
                       str_plural(failures), rollout.max_failures);
        return blame(fleet, REASON_ROLLOUT_HALTED, what,
                     most_telling(fleet, lineup, SIZE_MAX, true), awaited);
    }
    size_t last = 0;
    for (size_t i = 0; i < rollout.stage_count; i++)
        last = stage_size(&rollout.stages[i]) ? i : last;
    for (size_t i = 0; i <= last; i++) {
        const Stage *stage = &rollout.stages[i];
        if (stage_passes_at(stage) != NEVER)
            continue;
        Gate turn = rollout_gate(&rollout, i, clock_now(), NULL);
        if (turn.answer != GATE_GO && stage->members[MEMBER_SYNCING] == 0 &&
            stage->members[MEMBER_PENDING] > 0)
            return turn;
        message_format(what, "stage %s has %zu of %zu clusters healthy", stage->name,
                       stage->members[MEMBER_HEALTHY], stage_size(stage));
        return blame(fleet, REASON_ROLLING_OUT, what, most_telling(fleet, lineup, i, false),
                     awaited);
    }
    const Member *left = most_telling(fleet, lineup, SIZE_MAX, false);
    return left ? blame(fleet, REASON_INCOMPLETE, "not every cluster has it", left, awaited)
                : gate_go();
}

static Gate describe(Fleet *fleet, json_t *status, const char **awaited)
{
    size_t totals[MEMBER_STATES] = {0};
    AUTO_JSON json_t *stages = json_array();
    Gate gate = gate_go();
    for (size_t i = 0; i < fleet->plan.lineup_count; i++) {
        Lineup *lineup = &fleet->plan.lineups[i];
        const char *member = NULL;
        Gate own = lineup_gate(fleet, lineup, &member);
        if (gate.answer == GATE_GO ||
            (str_eq(own.reason, REASON_ROLLOUT_HALTED) && !str_eq(gate.reason, own.reason))) {
            gate = own;
            *awaited = member;
        }
        for (size_t k = 0; k < fleet->plan.stage_count; k++) {
            const Stage *stage = &lineup->stages[k];
            if (k + 1 == fleet->plan.stage_count && stage_size(stage) == 0)
                continue;
            json_t *entry = json_pack("{s:s,s:s,s:I}", "template", lineup->template, "name",
                                      stage->name, "clusters", (json_int_t)stage_size(stage));
            set_counts(entry, stage->members);
            json_array_append_new(stages, entry);
            for (MemberState state = 0; state < MEMBER_STATES; state++)
                totals[state] += stage->members[state];
        }
    }
    set_counts(status, totals);
    json_object_set_new(status, "releases", json_integer((json_int_t)fleet->plan.member_count));
    if (json_array_size(stages))
        json_object_set(status, "stages", stages);
    return gate;
}

bool fleet_publish(Fleet *fleet, json_t *object, Err *err)
{
    if (fleet->managed.foreign)
        return true;
    AUTO_JSON json_t *status = status_new(object);
    const char *awaited = NULL;
    Gate gate = describe(fleet, status, &awaited);
    if (fleet->problem)
        gate = *fleet->problem;
    else if (fleet_problem_elsewhere(fleet, object))
        gate = gate_stop(REASON_INVALID, "%s", fleet_problem_elsewhere(fleet, object));
    else if (fleet->plan.member_count == 0)
        gate = gate_wait(REASON_NO_RELEASES, NEVER, "its selectors match no %s",
                         fleet->plan.lineup_count ? "Cluster" : "ReleaseTemplate");
    else if (gate.answer != GATE_GO && fleet->paused)
        gate = gate_wait(REASON_PAUSED, NEVER, "it is paused%s%s", fleet->pause_reason ? ": " : "",
                         str_or(fleet->pause_reason, ""));
    else if (gate.answer != GATE_GO)
        status_set_waiting(status, awaited ? "Release" : NULL, awaited, gate.look_again);
    json_set_text(status, "heldRemoval", fleet->held_removal.hex);
    bool ready = gate.answer == GATE_GO;
    if (ready)
        gate =
            (Gate){.reason = REASON_ROLLED_OUT, .message = "every Release is applied and healthy"};
    bool news = !str_eq(json_str(json_condition(object, "Ready"), "reason"), gate.reason);
    status_add_condition(status, object, "Ready", ready ? CONDITION_TRUE : CONDITION_FALSE,
                         gate.reason, gate.message);
    bool shared = fleet_is_shared(fleet);
    if (shared)
        json_object_set(status, "shards", json_at(object, "status.shards"));
    if (!(shared ? managed_swap_status : managed_write_status)(&fleet->managed, object, status,
                                                               err))
        return false;
    if (news)
        managed_event(&fleet->managed, object,
                      gate.answer == GATE_STOP || str_eq(gate.reason, REASON_ROLLOUT_HALTED),
                      gate.reason, gate.message);
    return true;
}
