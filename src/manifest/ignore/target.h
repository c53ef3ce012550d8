/* Which objects a rule is for, in the form of a kustomize patch's target. */
#pragma once

#include "base/json.h"

/* A NULL target matches all. Every part is read whatever the object, so a NULL one checks the
 * target. Errors are ERR_INPUT, and begin with the field. */
bool ignore_target_matches(const json_t *target, const json_t *object, bool *matches, Err *err);
