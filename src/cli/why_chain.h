/* The chain of gates that holds something, down to its cause. */
#pragma once

#include "cli/subject.h"

/* An array, the subject first, each waiting for the next:
 *   {kind, namespace, name, ready, reason, message, until?}
 * until is when the last one's wait ends by itself. */
json_t *why_chain(const Connection *connection, const Subject *subject, Err *err);
