/* Two objects as YAML, line beside line. No I/O. */
#pragma once

#include "base/json.h"

/* Rows of [old number, old line, new number, new line], with nulls where one side has none; and a
 * count in place of equal rows that are far from any change. before may be NULL. */
json_t *side_by_side(const json_t *before, const json_t *after) NEVER_NULL;
