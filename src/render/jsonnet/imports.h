/* The paths that a jsonnet file could import. No I/O.
 *
 * jsonnet allows only a literal after an import keyword, so they can be known without running it.
 * Every such keyword counts, even in a comment or a string: finding too many is harmless, while
 * disagreeing with jsonnet about where a string ends would hide one. */
#pragma once

#include "base/err.h"

/* is_code tells `import` from `importstr` and `importbin`. */
typedef bool JsonnetImportFn(void *context, const char *path, bool is_code, Err *err);

/* Errors are ERR_INPUT. */
bool jsonnet_each_import(const char *text, size_t len, JsonnetImportFn *each, void *context,
                         Err *err);
