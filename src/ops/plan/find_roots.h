/* Where the apps of a repository begin, for those who have not said. */
#pragma once

#include "base/json.h"
#include "base/str.h"

/* {installations: {NAME: [PATH]}, urls: [URL]}. An installation is what one controller would run.
 * Paths are relative to top, and urls are those that seem to name this repository. given (optional)
 * are the roots of the only installation. */
json_t *roots_find(const char *top, const StrList *given, Err *err);
