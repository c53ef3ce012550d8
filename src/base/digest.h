/* SHA-256, for telling whether content changed. */
#pragma once

#include "base/mem.h"

/* The first 128 bits in hex. All zero bytes ("") means "none". */
typedef struct {
    char hex[33];
} Digest;

Digest digest_of(const void *bytes, size_t len);
Digest digest_of_text(const char *text);
/* Folds one more part into *digest. Parts stay apart: "ab","c" differs from "a","bc". */
void digest_add(Digest *digest, const void *bytes, size_t len);
void digest_add_text(Digest *digest, const char *text);
bool digest_eq(const Digest *a, const Digest *b);
/* Reads back a stored digest; anything else gives "none". */
Digest digest_parse(const char *hex);

/* All 256 bits, as other tools print them. */
void sha256_hex(const void *bytes, size_t len, char out[65]);
