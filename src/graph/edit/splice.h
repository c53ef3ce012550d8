/* Edits of YAML and JSON text that leave every other byte alone. New text takes the indentation,
 * style and line ends of its neighbours. Each edit is read back, and refused with the text as it
 * was unless it made exactly the change that was asked for. */
#pragma once

#include "base/json.h"

#define NO_ITEM SIZE_MAX

typedef struct {
    const char *file; /* for errors */
    Buf *text;        /* one mapping, in UTF-8 */
    Err *err;
} Splice;

/* The top mapping (a NULL key), the mapping at its key (NO_ITEM), or an item of the list there. */
typedef struct {
    const char *key;
    size_t item;
} SplicePosition;

#define SPLICE_TOP ((SplicePosition){NULL, NO_ITEM})

/* Replaces or adds a member, or removes it if value is NULL. */
bool splice_set(const Splice *splice, SplicePosition position, const char *key,
                const json_t *value);
/* Adds a mapping to the list at a top key, which may be absent or null. */
bool splice_append(const Splice *splice, const char *key, const json_t *item);
/* The same before an item, of a list in brackets. */
bool splice_insert(const Splice *splice, const char *key, size_t before, const json_t *item);
/* Comments on the item's own lines go with it. */
bool splice_remove(const Splice *splice, const char *key, size_t item);
