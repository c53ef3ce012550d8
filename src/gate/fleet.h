/* What a Fleet does next, and what it says of itself. No I/O and no clock. */
#pragma once

#include "gate/gate.h"

typedef struct {
    bool deleting, paused;
    const char *pause_reason;
    size_t templates, releases; /* that its selectors come to */
    const Gate *problem;        /* with making or deleting Releases, or NULL */
    const Gate *progress;       /* of its rollouts: Go once every Release is healthy */
} FleetFacts;

typedef enum {
    FLEET_ACTIVE,
    FLEET_HELD, /* it is being deleted, and its finalizer keeps its Releases until it is resumed */
    FLEET_DELETED, /* Kubernetes deletes its Releases, each by its own policy */
} FleetPhase;

/* Looks only at `deleting` and `paused`. */
FleetPhase fleet_phase(const FleetFacts *facts);
/* Its Ready condition. */
Gate fleet_decide(const FleetFacts *facts);
