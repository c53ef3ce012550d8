/* The chain of a NodeGroup or a CycleNodeRequest: down to each node that is under way. */
#pragma once

#include "ops/kube/subject.h"

/* As why_chain. The nodes of a request stand side by side, so its link has them as `nodes`:
 * [{name, step, reason, message}]. The chain goes on to the first that waits for something. */
json_t *why_nodes_chain(const Connection *connection, const json_t *object, Err *err);
