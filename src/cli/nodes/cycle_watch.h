/* Following CycleNodeRequests to their end, node by node. */
#pragma once

#include "cli/term/outcome.h"

/* requests is an array of stored ones, not empty and all in one namespace. It shows them on
 * standard error, and is done only if all end Successful. */
Outcome cycle_watch(const Connection *connection, const json_t *requests);
