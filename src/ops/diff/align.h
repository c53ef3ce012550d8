/* Finding what two sequences have in common, in near-linear time. */
#pragma once

#include "base/str.h"

#define UNMATCHED SIZE_MAX

/* For each item of before, the index of the equal item of after that it became, or UNMATCHED.
 * Matches keep their order. They are not always the most that could be made. The caller frees it.
 */
size_t *align(const StrList *before, const StrList *after) NEVER_NULL;
