#include "gate/release/state.h"

#include "base/str.h"

static bool is_proved(const MemberFacts *facts)
{
    return facts->healthy_at || (facts->applied_at && !facts->assessed);
}

static void set_verdict(Candidate *candidate, MemberState verdict)
{
    if (!verdict)
        candidate->content = (Fingerprint){0};
    candidate->verdict = verdict;
}

static bool has_run(const Candidate *candidate, const MemberFacts *facts)
{
    return *facts->render.hex && digest_eq(&facts->render, &candidate->render);
}

/* The controller stopped between the beginning of a sync and the status that says so. */
static void catch_up(Candidate *candidate, const MemberFacts *facts)
{
    bool failed = facts->sync_failed || facts->rolled_back;
    if ((is_proved(facts) && !failed) ||
        (has_run(candidate, facts) && candidate->verdict == MEMBER_FAILED))
        return;
    candidate->verdict = failed ? MEMBER_FAILED : MEMBER_SYNCING;
    candidate->content = (Fingerprint){0};
    candidate->replaced = false;
}

/* A cluster that went down with the change may have been brought down by it. */
static MemberState when_cut_off(ReleaseState *state, Millis now)
{
    Candidate *candidate = &state->candidate;
    if (!candidate->verdict && now < state->membership.soaked_at)
        candidate->verdict = MEMBER_SYNCING;
    return candidate->verdict && !candidate->replaced ? candidate->verdict : MEMBER_SKIPPED;
}

/* It has yet to begin, or to begin again. */
static MemberState when_waiting(const Candidate *candidate, const MemberFacts *facts)
{
    /* One that is halted does not count as failed, or two could hold each other. */
    if (candidate->verdict == MEMBER_FAILED)
        return str_eq(facts->gate->reason, REASON_ROLLOUT_HALTED) ? MEMBER_PENDING : MEMBER_FAILED;
    return has_run(candidate, facts) && !is_proved(facts) ? MEMBER_SYNCING : MEMBER_PENDING;
}

static MemberState when_reachable(Candidate *candidate, const MemberFacts *facts)
{
    const Gate *gate = facts->gate;
    if (reason_has(gate->reason, NO_CONTENT))
        return candidate->verdict ?: MEMBER_PENDING;
    candidate->replaced = false;
    if ((gate->answer == GATE_STOP && !reason_is_about(gate->reason, TOPIC_TIME)) ||
        reason_is_about(gate->reason, TOPIC_ROLLBACK))
        return candidate->verdict = MEMBER_FAILED;
    /* Whatever it waits for now: a pause may hold its rollback, or a window its next try. */
    bool is_failing = facts->sync_failed || (facts->applied_at && facts->unhealthy);
    if (is_failing && has_run(candidate, facts))
        candidate->verdict = MEMBER_FAILED;
    if (!facts->has_begun)
        return when_waiting(candidate, facts);
    if (gate->answer == GATE_GO && (facts->healthy || !facts->assessed)) {
        set_verdict(candidate, MEMBER_UNKNOWN);
        return facts->healthy ? MEMBER_HEALTHY : MEMBER_PENDING;
    }
    /* A failure stands through retries and flapping health, until the Release is healthy. */
    if (candidate->verdict == MEMBER_FAILED)
        return is_proved(facts) || is_failing ? MEMBER_FAILED : MEMBER_RETRYING;
    set_verdict(candidate, is_proved(facts) ? MEMBER_UNKNOWN : MEMBER_SYNCING);
    return is_proved(facts) ? MEMBER_PENDING : MEMBER_SYNCING;
}

void member_decide(ReleaseState *state, const MemberFacts *facts, Millis now)
{
    Membership *membership = &state->membership;
    if (!facts->in_fleet) {
        *membership = (Membership){0};
        set_verdict(&state->candidate, MEMBER_UNKNOWN);
        return;
    }
    bool cut_off = reason_has(facts->gate->reason, CUT_OFF);
    if (facts->sync > membership->sync && (cut_off || reason_has(facts->gate->reason, NO_CONTENT)))
        catch_up(&state->candidate, facts);
    state->candidate.admitted |= has_run(&state->candidate, facts);
    membership->sync = facts->sync ?: membership->sync;
    /* A pinned Release says nothing about what the others are to get. */
    membership->state = facts->pinned ? MEMBER_SKIPPED
                        : cut_off     ? when_cut_off(state, now)
                                      : when_reachable(&state->candidate, facts);
    if (cut_off || (facts->deployed && !facts->healthy))
        membership->healthy_since = 0;
    else if (facts->healthy)
        membership->healthy_since =
            MAX(MIN(membership->healthy_since ?: now, now), facts->healthy_at);
    if (!membership->healthy_since || facts->soak != NEVER)
        membership->soaked_at =
            membership->healthy_since && facts->soak ? membership->healthy_since + facts->soak : 0;
}

bool member_tries_again(const ReleaseState *state)
{
    return state->candidate.admitted && state->candidate.verdict == MEMBER_FAILED;
}

void member_take_slot(ReleaseState *state)
{
    state->candidate.admitted = true;
    state->membership.state =
        state->candidate.verdict == MEMBER_FAILED ? MEMBER_RETRYING : MEMBER_SYNCING;
}

bool member_needs_fingerprint(const ReleaseState *state, const Gate *gate)
{
    const Candidate *candidate = &state->candidate;
    return reason_has(gate->reason, CUT_OFF)
               ? candidate->verdict != MEMBER_UNKNOWN
               : candidate->verdict == MEMBER_FAILED && !candidate->content.known;
}

static bool is_same_content(const Fingerprint *old, const Fingerprint *fresh)
{
    /* A render that fails is no fix. */
    return !*fresh->objects.hex || digest_eq(&fresh->objects, &old->objects) ||
           (*fresh->chart.hex && digest_eq(&fresh->chart, &old->chart));
}

void member_compare(ReleaseState *state, const Fingerprint *content)
{
    Candidate *candidate = &state->candidate;
    /* A verdict on what has rendered is not about content that does not. */
    if (!candidate->content.known &&
        (!candidate->admitted || *content->objects.hex || *content->chart.hex))
        candidate->content = *content;
    candidate->replaced = !is_same_content(&candidate->content, content);
}

bool member_doubt(ReleaseState *state)
{
    if (!state->candidate.replaced)
        return false;
    state->candidate.replaced = false;
    state->membership.state = state->candidate.verdict;
    return true;
}

MemberState member_counts_as(MemberState state, bool current, bool needs_health)
{
    if (current && !needs_health)
        return MEMBER_HEALTHY;
    /* Health counts only for what is offered now, and a failure until something else is tried. */
    return !current && state == MEMBER_HEALTHY ? MEMBER_PENDING : state;
}
