/* The keys that a fleet.yaml may have: Rancher Fleet's, and `schedule`. A key that is indented
 * wrongly is unknown where it lands, and passing over it could drop a freeze. */
#pragma once

#include "base/json.h"

/* document is a mapping. After a failure, *key and *value are the member at fault. Unknown keys
 * inside `schedule` are left to schedule_check. */
bool fleet_keys_check(const json_t *document, const char **key, const json_t **value, Err *err);
/* Checks the types too. Gives a copy as Fleet reads it: each key in its proper case, numbers as
 * text where text is wanted, and no member that is null outside of values. */
json_t *fleet_keys_typed(const json_t *document, const char **key, const json_t **value, Err *err);
