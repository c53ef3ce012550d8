/* Gathering what target_decide asks for. */
#pragma once

#include "nodes/cycle/cycle.h"
#include "nodes/target/decide.h"

/* A new array of the requests that were made for a NodeGroup's targets. */
json_t *target_requests(const CycleHost *host, const json_t *group);
/* Pauses and windows, and then other requests and the targets of lower priorities. */
Gate target_allowed(const CycleHost *host, const json_t *group);

/* Zero is empty. */
typedef struct {
    CloudGroups cloud;
    json_t *nodes;
    Gate valid;
} TargetObservation;

bool target_observe(const CycleHost *host, const json_t *group, TargetObservation *out, Err *err);
void target_observation_free(TargetObservation *observation);
