/* base64 and gzip. Each appends to out. */
#pragma once

#include "base/buf.h"
#include "base/err.h"

void base64_encode(const void *bytes, size_t len, Buf *out);
/* Like Go's decoder: padding is required, and line breaks are ignored. */
bool base64_decode(const char *text, Buf *out);

void gzip_compress(const void *bytes, size_t len, Buf *out);
bool gzip_expand(const void *bytes, size_t len, size_t limit, Buf *out, Err *err);
