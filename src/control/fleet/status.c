/* A Fleet's status: where each stage of each template stands, and what the rollout waits for. */
#include "control/fleet/fleet.h"

#include "control/runtime/publish.h"
#include "io/loop.h"

static void set_counts(json_t *object, const size_t members[MEMBER_STATES])
{
    for (MemberState state = MEMBER_PENDING; state <= MEMBER_SKIPPED; state++) {
        size_t count = members[state] + (state == MEMBER_PENDING ? members[MEMBER_UNKNOWN] : 0) +
                       (state == MEMBER_FAILED ? members[MEMBER_RETRYING] : 0);
        json_object_set_new(object, member_state_name(state), json_integer((json_int_t)count));
    }
}

/* The member that best explains why a stage is not healthy; any stage if that is SIZE_MAX. */
static const Member *most_telling(const Fleet *fleet, const Lineup *lineup, size_t stage,
                                  bool only_failed)
{
    static const int ranks[MEMBER_STATES] = {
        [MEMBER_SKIPPED] = 1, [MEMBER_FAILED] = 2,  [MEMBER_UNKNOWN] = 3,
        [MEMBER_PENDING] = 4, [MEMBER_SYNCING] = 5, [MEMBER_RETRYING] = 6};
    const Member *found = NULL;
    int found_rank = 0;
    for (size_t i = 0; i < lineup->member_count; i++) {
        const Member *member = &lineup->members[i];
        MemberState state = member_state(fleet, member);
        if ((stage == SIZE_MAX || member->stage == stage) && ranks[state] > found_rank &&
            (!only_failed || member_has_failed(state))) {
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
                             : release ? release->summary.trouble
                                       : "it is not made yet";
    *awaited = member->key;
    return gate_wait(reason, NEVER, "%s: Release %s: %s", what, member->key,
                     str_or(trouble, "it has yet to be rendered"));
}

/* The revision that waits in that stage for nothing else, or NULL. The caller frees it. */
static char *unapproved_revision(const Fleet *fleet, const Lineup *lineup, size_t stage)
{
    for (size_t i = 0; lineup->stages[stage].needs_approval && i < lineup->member_count; i++) {
        const Member *member = &lineup->members[i];
        const Release *release = member->stage == stage ? member_release(fleet, member) : NULL;
        if (!release || member_state(fleet, member) != MEMBER_PENDING)
            continue;
        if (!member->foreign && release->summary.awaits_approval)
            return xstrdup(str_or(release->render.revision, ""));
        AUTO_JSON json_t *told = member->foreign ? managed_object(&release->managed) : NULL;
        if (str_eq(json_str(json_condition(told, "Ready"), "reason"), REASON_WAITING_FOR_APPROVAL))
            return xstrdup(json_text(told, "status.revision"));
    }
    return NULL;
}

static const char *approver_of(const Fleet *fleet, const Lineup *lineup, size_t stage)
{
    const char *approver = NULL;
    for (size_t i = 0; lineup->stages[stage].needs_approval && i < lineup->member_count; i++) {
        const Member *member = &lineup->members[i];
        const Release *release = member->stage == stage ? member_release(fleet, member) : NULL;
        approver = approver || !release ? approver : release->spec.approver;
    }
    return approver;
}

/* Changes with each sync of one of its Releases. */
static Digest digest_of_syncs(const Fleet *fleet)
{
    Digest syncs = {""};
    for (size_t i = 0; i < fleet->plan.lineup_count; i++) {
        for (size_t k = 0; k < fleet->plan.lineups[i].member_count; k++) {
            const Member *member = &fleet->plan.lineups[i].members[k];
            const Release *release = member_release(fleet, member);
            AUTO_JSON json_t *told =
                release && member->foreign ? managed_object(&release->managed) : NULL;
            int64_t sync = json_int(told, "status.rollout.sync",
                                    release ? release->summary.membership.sync : 0);
            digest_add(&syncs, &sync, sizeof sync);
        }
    }
    return syncs;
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
        if (turn.answer != GATE_GO && stage_syncing(stage) == 0 &&
            stage->members[MEMBER_PENDING] > 0)
            return turn;
        AUTO_FREE char *revision = unapproved_revision(fleet, lineup, i);
        if (revision)
            return gate_wait(REASON_WAITING_FOR_APPROVAL, NEVER,
                             "waits for `convoy fleet approve`, for revision %s of %s in stage %s",
                             revision, lineup->template, stage->name);
        message_format(what, "stage %s has %zu of %zu clusters healthy", stage->name,
                       stage->members[MEMBER_HEALTHY], stage_size(stage));
        return blame(fleet, REASON_ROLLING_OUT, what, most_telling(fleet, lineup, i, false),
                     awaited);
    }
    const Member *left = most_telling(fleet, lineup, SIZE_MAX, false);
    return left ? blame(fleet, REASON_INCOMPLETE, "not every cluster has it", left, awaited)
                : gate_go();
}

static int urgency(const Gate *gate)
{
    return str_eq(gate->reason, REASON_ROLLOUT_HALTED)         ? 2
           : str_eq(gate->reason, REASON_WAITING_FOR_APPROVAL) ? 1
                                                               : 0;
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
        if (gate.answer == GATE_GO || urgency(&own) > urgency(&gate)) {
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
            json_set_text(entry, "lastApprovedBy", approver_of(fleet, lineup, k));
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
    Gate progress = describe(fleet, status, &awaited);
    const char *elsewhere = fleet_problem_elsewhere(fleet, object);
    Gate problem_elsewhere = gate_stop(REASON_INVALID, "%s", str_or(elsewhere, ""));
    Gate gate =
        fleet_decide(&(FleetFacts){fleet->managed.deleting, fleet->paused, fleet->pause_reason,
                                   fleet->plan.lineup_count, fleet->plan.member_count,
                                   fleet->problem
                                       ?: elsewhere ? &problem_elsewhere
                                                    : NULL,
                                   &progress});
    if (gate.answer != GATE_GO && str_eq(gate.reason, progress.reason))
        status_set_waiting(status, awaited ? "Release" : NULL, awaited, gate.look_again);
    json_set_text(status, "heldRemoval", fleet->held_removal.hex);
    bool ready = gate.answer == GATE_GO;
    if (ready)
        gate =
            (Gate){.reason = REASON_ROLLED_OUT, .message = "every Release is applied and healthy"};
    bool news = !str_eq(json_str(json_condition(object, "Ready"), "reason"), gate.reason);
    status_add_ready(status, object, ready, gate.reason, gate.message);
    AUTO_FREE char *finished = xstrdup(json_str(object, "status.lastRollout"));
    Digest syncs = ready ? digest_of_syncs(fleet) : digest_parse(finished);
    json_set_text(status, "lastRollout", syncs.hex);
    bool shared = fleet_is_shared(fleet);
    if (shared)
        json_object_set(status, "shards", json_at(object, "status.shards"));
    if (!(shared ? managed_swap_status : managed_write_status)(&fleet->managed, object, status,
                                                               err))
        return false;
    if (news)
        managed_event(&fleet->managed, object, gate.reason, gate.message);
    if (news && str_eq(gate.reason, REASON_WAITING_FOR_APPROVAL))
        managed_report(&fleet->managed, object, NOTIFY_APPROVAL, gate.reason, gate.message);
    if (ready && (finished || news) && !str_eq(finished, syncs.hex))
        managed_report(&fleet->managed, object, NOTIFY_FINISHED, gate.reason, gate.message);
    return true;
}
