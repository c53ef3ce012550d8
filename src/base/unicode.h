/* UTF-8, and the encodings that a manifest may arrive in. */
#pragma once

#include "base/buf.h"

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

/* The length of the valid character at text, which is stored in *code; or 0. len is at least 1. */
size_t utf8_decode(const char *text, size_t len, uint32_t *code);
/* Appends text with U+FFFD in place of each byte that is not UTF-8. */
void utf8_repair(const char *text, size_t len, Buf *out);

typedef struct {
    const char *text; /* UTF-8 without a byte order mark; points into the input or into storage */
    size_t len;
    bool repaired; /* some of the input was undecodable and became U+FFFD */
} Utf8Text;

/* Reads UTF-8, or UTF-16 that begins with a byte order mark. storage must be empty. */
Utf8Text utf8_from_file(const char *bytes, size_t len, Buf *storage);
