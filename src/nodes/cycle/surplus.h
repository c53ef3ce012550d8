/* By how many machines healing would leave a group larger than it was. No I/O. */
#pragma once

#include "nodes/cycle/decide.h"

typedef struct {
    const json_t *status, *state; /* the request's; see heal.h */
    const char *began;            /* when it started its work */
    const json_t *nodes;          /* summaries */
    const CloudGroup *group;
    const StrList *existing; /* of the machines outside their groups */
} SurplusFacts;

/* A new array of the entries of the members that came during the request. One that has no Node has
 * an empty name. */
json_t *surplus_candidates(const SurplusFacts *facts);
/* How many members have to go, the spares that are still members among them. */
int64_t surplus_count(const SurplusFacts *facts);
