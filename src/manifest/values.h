/* A file of Helm values. */
#pragma once

#include "base/json.h"

/* A mapping, or JSON null for an empty file. Ciphertext and Git LFS pointers are errors. */
json_t *values_read(const char *name, const Buf *text, Err *err);
