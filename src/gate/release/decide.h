/* What a Release may do next. No I/O and no clock, and nothing is changed: it is for the caller to
 * take a slot or to subscribe to what is awaited. */
#pragma once

#include "gate/release/facts.h"

typedef struct {
    Gate gate;
    ObjectRef awaited; /* whose change can open the gate; borrowed from the facts */
} Decision;

/* The answer of the first closed gate that guards facts->move, or Go. */
Decision release_decide(const ReleaseFacts *facts, Millis now);

typedef enum {
    RELEASE_BLOCKED, /* its spec, its references or its cluster allow no work */
    RELEASE_FOLLOWING,
    RELEASE_PINNED,
    RELEASE_DELETING,
    RELEASE_ORPHANING, /* it is being deleted, and its objects stay */
    RELEASE_DELETED,
} ReleasePhase;

/* For MOVE_RECONCILE or MOVE_FINALIZE. *why is Go unless it is blocked. */
ReleasePhase release_phase(const ReleaseFacts *facts, Millis now, Decision *why);

/* A gate sets *out and returns true if it is closed. */
typedef bool ReleaseGate(const ReleaseFacts *facts, Millis now, Decision *out);

#define ROW(gate, moves) ReleaseGate gate;
#include "gate/release/gate_rows.h"
#undef ROW
