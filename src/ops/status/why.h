/* The chain of gates that holds something, down to its cause. */
#pragma once

#include "ops/kube/subject.h"

/* An array, the subject first, each waiting for the next:
 *   {kind, namespace, name, ready, reason, message, until?}
 * until is when the last one's wait ends by itself. */
json_t *why_chain(const Connection *connection, const Subject *subject, Err *err);
/* The chain in one sentence. The caller frees it. */
char *why_sentence(const json_t *chain);

json_t *why_link(const Subject *subject, bool ready, const char *reason, const char *message);
/* The message for an object with spec.paused. The caller frees it. */
char *why_paused(const json_t *object);

/* why_chain for a NodeGroup or a CycleNodeRequest. The nodes of a request stand side by side, so
 * its link has them as `nodes`: [{name, step, reason, message}]. The chain goes on to the first
 * that waits for something. */
json_t *why_nodes_chain(const Connection *connection, const json_t *object, Err *err);
