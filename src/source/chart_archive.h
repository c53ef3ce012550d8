/* Unpacks a packaged chart. */
#pragma once

#include "base/err.h"

enum { CHART_MAX_FILES = 20000 };

/* Writes what is in the archive's top folder into the empty folder dir, and says about how much
 * disk that took. Links, devices and paths that could leave dir are ERR_INPUT. */
bool chart_archive_unpack(const void *archive, size_t len, const char *dir, size_t *bytes,
                          Err *err);
