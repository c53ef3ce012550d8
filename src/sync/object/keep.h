/* Gives the ignored fields of a rendered object their live values, so that applying it leaves them.
 */
#pragma once

#include "base/json.h"

/* rules are those for this object; see manifest/ignore/rules.h. *in_atomic is set if such a field
 * lies inside a list or mapping that has one owner as a whole. Whoever changes the field then takes
 * all of that from us, and our fingerprint no longer shows changes to the rest. */
bool keep_ignored(const json_t *rules, const json_t *live, json_t *body, bool *in_atomic, Err *err);
