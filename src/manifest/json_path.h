/* The part of JSONPath that status conditions need: $.a.b, ['a'], [0], [-1], [*], and a filter with
 * one comparison, [?(@.type == "Ready")] or with !=. */
#pragma once

#include "base/json.h"

/* The error is ERR_INPUT, and shows where the path cannot be read. */
bool json_path_check(const char *path, Err *err);
/* The first match, borrowed; NULL if there is none or the path is not valid. */
const json_t *json_path_first(const json_t *root, const char *path);
