/* The one word for how an object fares: ready, moving, waiting or failed. No I/O. */
#pragma once

#include "base/json.h"

/* {state, reason, message, until?, awaitsRequest?}, or NULL for an object that has nothing to say.
 * awaitsRequest is there if `convoy release update` would move it. That of a Release is
 * the worse of two, and also has:
 *   sync, health   each {state, reason}; health may be idle, and has a message if it is in trouble
 *   running?       the revision that was last applied whole
 *   partly?        a later sync has applied some of its waves
 *   offered?       the revision that is being synced or waited for, if that is another */
json_t *object_summary(const json_t *object);
/* {state, reason, message} for the name of a Health, or the reason of a Healthy condition. */
json_t *health_summary(const char *reason, const char *message) NEVER_NULL;
/* The state of something that is not ready, and of which only a reason or a phase is known. */
const char *summary_state(const char *reason);
