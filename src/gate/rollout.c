#include "gate/rollout.h"

#include "base/str.h"

const char *member_state_name(MemberState state)
{
    static const char *const names[MEMBER_STATES] = {"unknown", "pending", "syncing", "healthy",
                                                     "failed",  "skipped", "retrying"};
    return names[state];
}

bool member_is_syncing(MemberState state)
{
    return state == MEMBER_SYNCING || state == MEMBER_RETRYING;
}

bool member_has_failed(MemberState state)
{
    return state == MEMBER_FAILED || state == MEMBER_RETRYING;
}

size_t stage_syncing(const Stage *stage)
{
    return stage->members[MEMBER_SYNCING] + stage->members[MEMBER_RETRYING];
}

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

size_t stage_free_slots(const Stage *stage)
{
    size_t taken = stage_syncing(stage) + stage->share.withheld;
    return stage->max_concurrent ? stage->max_concurrent - MIN(stage->max_concurrent, taken)
                                 : SIZE_MAX;
}

size_t stage_slots_wanted(const Stage *stage, const Demand *demand)
{
    /* A member that nobody has looked at may be using a slot. */
    if (!stage->max_concurrent || stage->members[MEMBER_UNKNOWN])
        return demand->syncing;
    size_t theirs = stage_syncing(stage) - demand->syncing + demand->spare_elsewhere;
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
    bool settled = members[MEMBER_UNKNOWN] + members[MEMBER_PENDING] + stage_syncing(stage) == 0;
    return settled && members[MEMBER_HEALTHY] ? stage->healthy_since + stage->soak : NEVER;
}

/* All but the asker. */
static size_t count_others(const Rollout *rollout, MemberState state)
{
    size_t count = 0;
    for (size_t i = 0; i < rollout->stage_count; i++)
        count += rollout->stages[i].members[state];
    return count - (rollout->asker && *rollout->asker == state);
}

size_t rollout_failures(const Rollout *rollout)
{
    return count_others(rollout, MEMBER_FAILED) + count_others(rollout, MEMBER_RETRYING);
}

typedef struct {
    const Rollout *rollout;
    size_t stage;
    Millis now;
    Millis passed_at; /* when the last of the earlier stages did; 0 if there are none */
    Millis query_due;
} Question;

static Gate budget_gate(Question *question)
{
    const Rollout *rollout = question->rollout;
    if (rollout_failures(rollout) <= rollout->max_failures)
        return gate_go();
    return gate_wait(REASON_ROLLOUT_HALTED, NEVER,
                     "the rollout of Fleet %s is halted: more clusters failed than the %zu "
                     "that maxFailures allows",
                     rollout->fleet, rollout->max_failures);
}

static Gate earlier_stages_gate(Question *question)
{
    const Rollout *rollout = question->rollout;
    const char *name = rollout->stages[question->stage].name;
    for (const Stage *before = rollout->stages; before < rollout->stages + question->stage;
         before++) {
        /* A mistyped selector, or a canary that has left, must not send a change to all. */
        if (before == rollout->stages && stage_size(before) == 0)
            return gate_wait(REASON_WAITING_FOR_STAGE, NEVER,
                             "stage %s waits for stage %s of Fleet %s, which selects no Cluster",
                             name, before->name, rollout->fleet);
        Millis passes_at = stage_passes_at(before);
        if (passes_at == NEVER)
            return gate_wait(REASON_WAITING_FOR_STAGE, NEVER,
                             "stage %s waits for stage %s of Fleet %s to be healthy", name,
                             before->name, rollout->fleet);
        if (question->now < passes_at)
            return gate_wait(REASON_WAITING_FOR_STAGE, passes_at,
                             "stage %s waits for stage %s of Fleet %s to soak, until %s", name,
                             before->name, rollout->fleet, time_text(passes_at).text);
        question->passed_at = MAX(question->passed_at, passes_at);
    }
    return gate_go();
}

/* A member that has not been looked at since a restart may have failed, or have a slot. */
static Gate all_known_gate(Question *question)
{
    const Rollout *rollout = question->rollout;
    if (rollout->max_failures == SIZE_MAX || count_others(rollout, MEMBER_UNKNOWN) == 0)
        return gate_go();
    return gate_wait(REASON_WAITING_FOR_STAGE, NEVER,
                     "Fleet %s has yet to look at all of its Releases", rollout->fleet);
}

static Gate query_gate(Question *question)
{
    const Rollout *rollout = question->rollout;
    const QueryResult *query = &rollout->query;
    if (!query->required || question->passed_at == 0)
        return gate_go();
    /* An answer from before the soak ended, or from long ago, says nothing about now. One lasts for
     * two intervals, so that the gate stays open while the next is on its way. */
    bool after_soak = query->asked_at >= question->passed_at;
    question->query_due = after_soak ? query->answered_at + query->interval : question->now;
    if (query->holds && after_soak && question->now - query->answered_at <= 2 * query->interval)
        return gate_go();
    return gate_wait(REASON_WAITING_FOR_STAGE, NEVER,
                     "stage %s waits for the Prometheus query of Fleet %s to hold%s%s",
                     rollout->stages[question->stage].name, rollout->fleet,
                     query->trouble ? ": " : "", str_or(query->trouble, ""));
}

Gate rollout_gate(const Rollout *rollout, size_t stage, Millis now, Millis *query_due)
{
    static Gate (*const gates[])(Question *) = {budget_gate, earlier_stages_gate, all_known_gate,
                                                query_gate};
    Question question = {rollout, stage, now, .query_due = NEVER};
    Gate gate = gate_go();
    for (size_t i = 0; i < COUNT(gates) && gate.answer == GATE_GO; i++)
        gate = gates[i](&question);
    if (query_due)
        *query_due = question.query_due;
    return gate;
}

Gate rollout_slot_gate(const Rollout *rollout, size_t stage)
{
    Stage own = rollout->stages[stage];
    if (rollout->asker)
        own.members[*rollout->asker]--;
    if (stage_free_slots(&own) > 0)
        return gate_go();
    return gate_wait(REASON_WAITING_FOR_SLOT, NEVER,
                     "stage %s of Fleet %s changes at most %zu cluster%s at a time", own.name,
                     rollout->fleet, own.max_concurrent, str_plural(own.max_concurrent));
}
