#include "gate/order.h"

#include "base/str.h"

void wave_rule_merge(WaveRule *wave, const WaveRule *object)
{
    if (object->strategy > wave->strategy)
        *wave = *object;
    else if (object->strategy == wave->strategy)
        wave->timeout = MIN(wave->timeout, object->timeout);
}

static Millis limit_after(const WaveRule *rule, Millis start)
{
    bool limited = rule->strategy == WAIT_FOR_HEALTHY_WITH_TIMEOUT && rule->timeout != NEVER;
    return limited ? start + rule->timeout : NEVER;
}

Gate wave_gate(const WaveRule *rule, const PreviousWave *previous, Millis now)
{
    /* Before the limit is looked at: late success is still success. */
    if (rule->strategy == WAIT_FOR_APPLIED || !previous->trouble)
        return gate_go();
    Millis limit = limit_after(rule, previous->started_at);
    if (now >= limit)
        return gate_stop(REASON_WAVE_FAILED,
                         "wave %d failed: wave %d was not healthy within %s: %s", rule->number,
                         previous->number, duration_text(rule->timeout).text, previous->trouble);
    if (previous->hopeless)
        return gate_stop(REASON_WAVE_FAILED, "wave %d failed: wave %d will not become healthy: %s",
                         rule->number, previous->number, previous->trouble);
    return gate_wait(REASON_WAITING_FOR_WAVE_HEALTH, limit,
                     "wave %d waits for wave %d to be healthy: %s", rule->number, previous->number,
                     previous->trouble);
}

Gate cluster_wave_gate(const WaveRule *rule, const Predecessor *before, Millis since, Millis now)
{
    bool needs_health = rule->strategy != WAIT_FOR_APPLIED;
    if (before->wave >= rule->number ||
        (before->applied && (!needs_health || (before->assessed && before->healthy))))
        return gate_go();
    const char *trouble = str_or(before->trouble, "it has not been looked at yet");
    if (before->applied && !before->assessed)
        trouble = "it has no health assessment, so it never counts as healthy";
    const char *wanted = needs_health ? "healthy" : "applied";
    Millis limit = limit_after(rule, MAX(before->applied_at, since));
    if (now >= limit)
        return gate_stop(REASON_CLUSTER_WAVE_FAILED,
                         "Release %s (cluster wave %d) was not %s within %s: %s", before->name,
                         before->wave, wanted, duration_text(rule->timeout).text, trouble);
    return gate_wait(REASON_WAITING_FOR_CLUSTER_WAVE, limit,
                     "waits for Release %s (cluster wave %d) to be %s: %s", before->name,
                     before->wave, wanted, trouble);
}
