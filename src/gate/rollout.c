#include "gate/rollout.h"

#include "base/str.h"

void stage_count(Stage *stage, MemberState state, Millis healthy_since)
{
    stage->members[state]++;
    if (state == MEMBER_HEALTHY)
        stage->healthy_since = MAX(stage->healthy_since, healthy_since);
}

size_t stage_size(const Stage *stage)
{
    size_t size = 0;
    for (MemberState state = 0; state < MEMBER_STATES; state++)
        size += stage->members[state];
    return size;
}

size_t stage_free_places(const Stage *stage)
{
    size_t taken = stage->members[MEMBER_SYNCING] + stage->share.withheld;
    return stage->max_concurrent ? stage->max_concurrent - MIN(stage->max_concurrent, taken)
                                 : SIZE_MAX;
}

size_t stage_places_wanted(const Stage *stage, const Demand *demand)
{
    /* A member that nobody has looked at may be using a place. */
    if (!stage->max_concurrent || stage->members[MEMBER_UNKNOWN])
        return demand->syncing;
    size_t theirs = stage->members[MEMBER_SYNCING] - demand->syncing + demand->spare_elsewhere;
    size_t available = stage->max_concurrent - MIN(stage->max_concurrent, theirs);
    size_t wanted = demand->syncing + demand->asking;
    if (demand->keeps_spare && stage->members[MEMBER_PENDING])
        wanted = MAX(wanted, stage->share.held);
    return MAX(demand->syncing, MIN(wanted, available));
}

Millis stage_passes_at(const Stage *stage)
{
    const size_t *members = stage->members;
    if (stage_size(stage) == 0)
        return 0;
    bool settled = members[MEMBER_UNKNOWN] + members[MEMBER_PENDING] + members[MEMBER_SYNCING] == 0;
    return settled && members[MEMBER_HEALTHY] ? stage->healthy_since + stage->soak : NEVER;
}

static size_t count_all(const Rollout *rollout, MemberState state)
{
    size_t count = 0;
    for (size_t i = 0; i < rollout->stage_count; i++)
        count += rollout->stages[i].members[state];
    return count;
}

size_t rollout_failures(const Rollout *rollout)
{
    return count_all(rollout, MEMBER_FAILED);
}

static Gate query_gate(const Rollout *rollout, const char *stage, Millis passed_at, Millis now)
{
    const QueryResult *query = &rollout->query;
    /* An answer from before the soak ended, or from long ago, says nothing about now. One lasts for
     * two intervals, so that the gate stays open while the next is on its way. */
    bool fresh = query->asked_at >= passed_at && now - query->answered_at <= 2 * query->interval;
    if (fresh && query->holds)
        return gate_go();
    return gate_wait(REASON_WAITING_FOR_STAGE, NEVER,
                     "stage %s waits for the Prometheus query of Fleet %s to hold%s%s", stage,
                     rollout->fleet, query->trouble ? ": " : "", str_or(query->trouble, ""));
}

Gate rollout_gate(const Rollout *rollout, size_t stage, Millis now, Millis *query_due)
{
    const char *name = rollout->stages[stage].name;
    if (rollout_failures(rollout) > rollout->max_failures)
        return gate_wait(REASON_ROLLOUT_HALTED, NEVER,
                         "the rollout of Fleet %s is halted: more clusters failed than the %zu "
                         "that maxFailures allows",
                         rollout->fleet, rollout->max_failures);
    /* A mistyped selector, or a canary that has left, must not send a change to all. */
    if (stage > 0 && stage_size(&rollout->stages[0]) == 0)
        return gate_wait(REASON_WAITING_FOR_STAGE, NEVER,
                         "stage %s waits for stage %s of Fleet %s, which selects no Cluster", name,
                         rollout->stages[0].name, rollout->fleet);
    Millis passed_at = 0;
    for (size_t i = 0; i < stage; i++) {
        const Stage *before = &rollout->stages[i];
        Millis passes_at = stage_passes_at(before);
        if (passes_at == NEVER)
            return gate_wait(REASON_WAITING_FOR_STAGE, NEVER,
                             "stage %s waits for stage %s of Fleet %s to be healthy", name,
                             before->name, rollout->fleet);
        if (now < passes_at)
            return gate_wait(REASON_WAITING_FOR_STAGE, passes_at,
                             "stage %s waits for stage %s of Fleet %s to soak, until %s", name,
                             before->name, rollout->fleet, time_text(passes_at).text);
        passed_at = MAX(passed_at, passes_at);
    }
    /* One of those may have failed before the restart. */
    if (rollout->max_failures != SIZE_MAX && count_all(rollout, MEMBER_UNKNOWN))
        return gate_wait(REASON_WAITING_FOR_STAGE, NEVER,
                         "Fleet %s has yet to look at all of its Releases", rollout->fleet);
    if (!rollout->query.required || passed_at == 0)
        return gate_go();
    const QueryResult *query = &rollout->query;
    if (query_due)
        *query_due = query->asked_at < passed_at ? now : query->answered_at + query->interval;
    return query_gate(rollout, name, passed_at, now);
}

Gate rollout_slot_gate(const Rollout *rollout, size_t stage)
{
    const Stage *own = &rollout->stages[stage];
    if (stage_free_places(own) > 0)
        return gate_go();
    return gate_wait(REASON_WAITING_FOR_SLOT, NEVER,
                     "stage %s of Fleet %s changes at most %zu cluster%s at a time", own->name,
                     rollout->fleet, own->max_concurrent, str_plural(own->max_concurrent));
}
