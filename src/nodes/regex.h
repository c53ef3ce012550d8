/* Regular expressions in RE2's syntax, matched by PCRE2 within a limit of time and memory. */
#pragma once

#include "base/err.h"

/* Errors are ERR_INPUT. */
bool regex_validate(const char *pattern, Err *err);
/* Sets *found if it matches anywhere. False if the pattern is invalid, or a limit is reached. */
bool regex_search(const char *pattern, const char *text, size_t len, bool *found, Err *err);
