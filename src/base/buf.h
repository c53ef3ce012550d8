/* A growing run of bytes, always followed by a NUL. Zero is empty. */
#pragma once

#include "base/mem.h"

typedef struct {
    char *data;
    size_t len, capacity;
} Buf;

void buf_add(Buf *buf, const void *bytes, size_t len);
void buf_adds(Buf *buf, const char *text);
void buf_addf(Buf *buf, const char *format, ...) PRINTF(2, 3);
/* Percent-encodes all but unreserved characters, for a path segment or a query value. */
void buf_add_url_escaped(Buf *buf, const char *text);
/* Room for len more bytes; fill it and call buf_resize. */
char *buf_reserve(Buf *buf, size_t len) NEVER_NULL;
/* Sets the length, within what is held or reserved. */
void buf_resize(Buf *buf, size_t len);
void buf_drop_front(Buf *buf, size_t len);
const char *buf_text(const Buf *buf) NEVER_NULL;
/* The caller frees the text; buf is empty again. */
char *buf_take(Buf *buf) NEVER_NULL;
void buf_free(Buf *buf);
#define AUTO_BUF CLEANUP(buf_free)
