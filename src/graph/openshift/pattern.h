/* The patterns of blocked edges. They are written for Rust's regex crate and run as POSIX extended
 * expressions, so what the two would read differently is translated or refused. */
#pragma once

#include "base/err.h"

#include <regex.h>

/* On success, free out with regfree. */
bool openshift_pattern_compile(const char *pattern, regex_t *out, Err *err);
