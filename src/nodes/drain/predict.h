/* What a cycle would meet if it began now. */
#pragma once

#include "kube/client.h"

/* Arrays, of all namespaces. Zero has not been read. */
typedef struct {
    json_t *pods, *budgets, *deployments;
} DrainFacts;

/* Does nothing if it has done so. Free *out in either case. */
bool drain_facts_read(Kube *kube, DrainFacts *out, Err *err);
void drain_facts_free(DrainFacts *facts);
#define AUTO_DRAIN_FACTS CLEANUP(drain_facts_free)

#define PREDICTION_BLOCKED "Blocked"
#define PREDICTION_DOWNTIME "Downtime"

/* A new array of {kind, node, message}. object is a valid NodeGroup or request, and nodes an array
 * of the Nodes to replace, of which metadata is enough. No I/O. */
json_t *drain_predict(const DrainFacts *facts, const json_t *object, const json_t *nodes,
                      Millis now);
