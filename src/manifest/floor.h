/* The min-replicas annotation: a floor under a workload that is scaled by hand. */
#pragma once

#include "base/json.h"

/* Under any of its three prefixes. Works on live objects and on metadata alone. */
bool object_has_floor(const json_t *object);
/* *out is 0 if there is none. Refuses a value that is no count, a kind that has no replicas, and
 * a spec.replicas under the floor. */
bool object_floor(const json_t *object, int32_t *out, Err *err);
