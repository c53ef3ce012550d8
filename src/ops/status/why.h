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
