/* From a NodeGroup's target to the next step toward it. No I/O.
 *
 * An upgrade is {target, previous, goingBack}, as in the status. It is stored before the provider
 * is changed, and lasts until every node runs the target, or until it has been undone. */
#pragma once

#include "gate/gate.h"
#include "nodes/provider/cloud.h"

typedef struct {
    const json_t *target, *upgrade; /* either may be NULL */
    const json_t *requests;         /* an array of those that were made for the group's targets */
    Gate allowed;                   /* by time and order */
    bool in_place, deleting;
    /* These are asked for with TARGET_OBSERVE: */
    const CloudGroups *cloud; /* NULL until then */
    const json_t *nodes;      /* the summaries of the selected Nodes, by providerID */
    Gate valid;               /* whether the target can be set */
} TargetFacts;

typedef enum {
    TARGET_REPORT, /* gate, and wait; Go if there is nothing to do */
    TARGET_OBSERVE,
    TARGET_STORE,   /* upgrade, where NULL ends it */
    TARGET_DELETE,  /* request */
    TARGET_SET,     /* version, at the provider's group */
    TARGET_RETIRE,  /* machine, which has the image that is left, unless it has a Node */
    TARGET_REQUEST, /* a cycle of nodes, toward the upgrade's target or back from it */
} TargetAction;

typedef struct {
    TargetAction action;
    Gate gate;
    const json_t *request; /* also the one that a report is about, or NULL */
    const char *group, *machine;
    const json_t *version;
    json_t *upgrade;
    StrList nodes;
} TargetStep;

TargetStep target_decide(const TargetFacts *facts);
void target_step_free(TargetStep *step);
#define AUTO_TARGET_STEP CLEANUP(target_step_free)

/* Whether every group launches it, and every member runs it. */
bool target_is_reached(const CloudGroups *cloud, const json_t *target);
/* Of the members that are starting or in service, and of those of them that run the target. */
void target_count(const CloudGroups *cloud, const json_t *target, int64_t *nodes, int64_t *updated);
/* The CycleNodeRequest of a TARGET_REQUEST. */
json_t *target_request(const json_t *group, const json_t *upgrade, const StrList *nodes,
                       const char *namespace) NEVER_NULL;
