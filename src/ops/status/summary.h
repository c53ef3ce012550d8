/* The one word for how an object fares: ready, moving, waiting or failed. No I/O. */
#pragma once

#include "base/json.h"

/* {state, reason, message, until?, awaitsRequest?}, or NULL for an object that has nothing to say.
 * awaitsRequest is there if `convoy release update` would move it. */
json_t *object_summary(const json_t *object);
/* The state of something that is not ready, and of which only a reason or a phase is known. */
const char *summary_state(const char *reason);
