#include "gate/release/decide.h"

static const struct {
    ReleaseGate *is_closed;
    int moves;
} gates[] = {
#define ROW(gate, moves) {gate, moves},
#include "gate/release/gate_rows.h"
#undef ROW
};

Decision release_decide(const ReleaseFacts *facts, Millis now)
{
    Decision decision = {.gate = gate_go()};
    for (size_t i = 0; i < COUNT(gates); i++)
        if (gates[i].moves & facts->move && gates[i].is_closed(facts, now, &decision))
            break;
    return decision;
}

ReleasePhase release_phase(const ReleaseFacts *facts, Millis now, Decision *why)
{
    *why = release_decide(facts, now);
    bool blocked = why->gate.answer != GATE_GO;
    if (!facts->deleting)
        return blocked ? RELEASE_BLOCKED : facts->pinned ? RELEASE_PINNED : RELEASE_FOLLOWING;
    /* Without the finalizer it has deployed nothing, or a person has given it up. */
    if (!facts->has_finalizer || facts->keeps_workloads ||
        (blocked && facts->abandons_unreachable)) {
        *why = (Decision){.gate = gate_go()};
        return facts->has_finalizer ? RELEASE_ORPHANING : RELEASE_DELETED;
    }
    if (blocked)
        message_format(
            why->gate.message,
            "%s; to orphan its objects, set deletionPolicy.blockOnClusterUnreachable to false",
            why->gate.message);
    return blocked ? RELEASE_BLOCKED : RELEASE_DELETING;
}
