/* Where each value of a YAML or JSON text stands, by libyaml's marks: for naming a line, for
 * reading a large file piece by piece, and for edits that leave the rest of the bytes alone. */
#pragma once

#include "base/err.h"

enum { OUTLINE_MAX_DEPTH = 64 };

typedef enum { OUTLINE_SCALAR, OUTLINE_ALIAS, OUTLINE_LIST, OUTLINE_MAPPING } OutlineKind;

typedef struct Outline {
    struct Outline *items; /* of a mapping: keys and values in turn */
    uint32_t count;
    uint32_t start, end; /* bytes; a block ends where its last value does */
    int line;
    OutlineKind kind;
    bool flow;     /* in brackets or braces */
    bool anchored; /* it has an anchor or a tag, which start includes */
} Outline;

/* Reads the first document of UTF-8 text that is not empty; without one, *out is an empty scalar.
 * Values more than depth levels below the top are not kept. Errors begin with "file:line: ". */
bool outline_read(const char *file, const char *text, size_t len, int depth, Outline *out,
                  Err *err);
void outline_free(Outline *outline);
#define AUTO_OUTLINE CLEANUP(outline_free)

/* The value of a key that is written without escapes, or NULL; the key is the item before it.
 * mapping may be NULL or of any kind. */
const Outline *outline_get(const Outline *mapping, const char *text, const char *key);
/* NULL if there is no such item. */
const Outline *outline_item(const Outline *list, size_t index);
