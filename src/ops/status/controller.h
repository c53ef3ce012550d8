/* Whether the controller is at work, by its Leases. No I/O. */
#pragma once

#include "base/json.h"
#include "base/time.h"

/* Since when nobody has looked after some shard, or NEVER. leases is an array of those with
 * LABEL_ELECTION in one namespace, and now is by the API server's clock. */
Millis controller_silent_since(const json_t *leases, Millis now);
