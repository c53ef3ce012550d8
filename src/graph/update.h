/* The path gate of a Release: the version that it may take next, or what it waits for. */
#pragma once

#include "base/str.h"
#include "gate/gate.h"
#include "graph/model/graph.h"

#define CONDITION_UP_TO_DATE "UpToDate"

/* Here and below, versions are written without a leading "v". This gives that part of text if it is
 * a whole version such as v1.2.3-rc.1, and otherwise NULL. */
const char *update_version(const char *text);

typedef struct {
    const Graph *graph;
    const char *at;
    const char *declared;    /* if it is above at, it is taken without an edge */
    const char *max_version; /* optional */
    const char *approved;    /* optional: a person has asked for all up to this */
    const StrList *failed;   /* it does not go to these again */
    const char *retry;       /* optional: tried again, whoever has failed on it */
    double wariness;
    bool automatic;
    Gate health; /* Go if what is deployed is healthy */
    /* Optional: what other Releases mean for that version. Stop: too many have failed on it. */
    Gate (*others)(void *context, const char *version);
    void *context;
} UpdateFacts;

typedef struct {
    /* Its look_again is when any edge opens, which may change the step. */
    Gate gate;
    /* On Go the version to take, or NULL if there is none newer. Otherwise the one that is nearest
     * to being taken, if any. Borrowed from the facts. */
    const char *version;
    Millis opens_at; /* of the rollout or pause that holds that version, or NEVER */
} UpdateStep;

UpdateStep update_decide(const UpdateFacts *facts, Millis now);
