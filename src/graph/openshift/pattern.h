/* The patterns of blocked edges, which are written for Rust's regex crate. */
#pragma once

#include "base/regex.h"

/* Refuses what that crate does not take, or reads otherwise than PCRE2. */
Regex *openshift_pattern_compile(const char *pattern, Err *err);
