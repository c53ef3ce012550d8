/* The gate of a stage with `approval: true`. */
#include "gate/release/decide.h"

bool approval_gate(const ReleaseFacts *facts, Millis now UNUSED, Decision *out)
{
    const FleetView *fleet = &facts->fleet;
    if (!fleet->rollout.stages || !fleet->rollout.stages[fleet->stage].needs_approval ||
        facts->stage_approved)
        return false;
    out->gate =
        gate_wait(REASON_WAITING_FOR_APPROVAL, NEVER,
                  "waits for `convoy fleet approve`, as stage %s of Fleet %s needs approval",
                  fleet->rollout.stages[fleet->stage].name, fleet->key);
    return true;
}
