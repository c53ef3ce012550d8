/* Which lists of the built-in kinds a strategic merge patch merges, and by what key.
 * Private to this folder. */
#pragma once

#include "base/json.h"

typedef enum {
    MERGE_PLAIN, /* a mapping is merged, and a list replaced */
    MERGE_ITEMS, /* a list is merged: by key, or as a set if there is none */
    MERGE_NEVER, /* a mapping is replaced */
} MergeMode;

typedef struct MergeField {
    const char *name;
    const struct MergeField *members; /* of the mapping or of each item; ends with no name */
    MergeMode mode;
    const char *key;
} MergeField;

/* For a custom kind, everything is plain. */
const MergeField *merge_schema_of(const json_t *object) NEVER_NULL;
const MergeField *merge_schema_member(const MergeField *parent, const char *name) NEVER_NULL;
