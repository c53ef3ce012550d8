#include "gate/fleet.h"

#include "base/str.h"

FleetPhase fleet_phase(const FleetFacts *facts)
{
    return !facts->deleting ? FLEET_ACTIVE : facts->paused ? FLEET_HELD : FLEET_DELETED;
}

static Gate paused(const FleetFacts *facts, const char *words)
{
    return gate_wait(REASON_PAUSED, NEVER, "%s%s%s", words, facts->pause_reason ? ": " : "",
                     str_or(facts->pause_reason, ""));
}

Gate fleet_decide(const FleetFacts *facts)
{
    if (fleet_phase(facts) == FLEET_HELD)
        return paused(facts, "its deletion waits for `convoy resume`, as it is paused");
    if (facts->problem)
        return *facts->problem;
    if (facts->releases == 0)
        return gate_wait(REASON_NO_RELEASES, NEVER, "its selectors match no %s",
                         facts->templates ? "Cluster, or its generators give no item"
                                          : "ReleaseTemplate");
    return facts->paused && facts->progress->answer != GATE_GO ? paused(facts, "it is paused")
                                                               : *facts->progress;
}
