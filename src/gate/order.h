/* The order gates: between the waves of a Release, and between the Releases of a cluster. */
#pragma once

#include "gate/gate.h"

/* Folds one more object's rule into its wave's: a health gate beats none, the shortest limit wins.
 */
void wave_rule_merge(WaveRule *wave, const WaveRule *object);

/* The wave immediately before the one that asks. */
typedef struct {
    int32_t number;
    Millis started_at;
    const char *trouble; /* its least healthy object and the cause; NULL if it is healthy */
    bool hopeless;       /* waiting cannot mend that, and nobody is here to wait for a fix */
} PreviousWave;

Gate wave_gate(const WaveRule *rule, const PreviousWave *previous, Millis now);

/* A Release in a lower cluster wave. */
typedef struct {
    const char *name;
    int32_t wave;
    bool applied; /* for its current generation and its source's current revision */
    bool assessed, healthy;
    const char *trouble; /* its own account of what it lacks */
    Millis applied_at;
} Predecessor;

/* A limit runs from when the predecessor was applied, or from since if that is later. Here a
 * timeout of NEVER means that none was given. */
Gate cluster_wave_gate(const WaveRule *rule, const Predecessor *before, Millis since, Millis now);
