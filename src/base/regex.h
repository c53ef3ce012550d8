/* Regular expressions in RE2's syntax, matched by PCRE2 within a limit of time and memory. */
#pragma once

#include "base/err.h"

typedef struct Regex Regex;

/* Errors are ERR_INPUT. All its matches share one limit of time, so keep it only briefly. */
Regex *regex_compile(const char *pattern, Err *err);
/* Takes NULL, and clears *slot. */
void regex_free(Regex **slot);
#define AUTO_REGEX CLEANUP(regex_free)
/* Sets *found if it matches anywhere. False if a limit is reached. */
bool regex_match(Regex *regex, const char *text, size_t len, bool *found, Err *err);

bool regex_validate(const char *pattern, Err *err);
/* Compiles, and matches once. */
bool regex_search(const char *pattern, const char *text, size_t len, bool *found, Err *err);
