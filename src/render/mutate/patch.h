/* The kinds of patch, and the budget that bounds them. Private to this folder.
 * Errors are ERR_INPUT and quote no value. After one, the object may be half patched. */
#pragma once

#include "base/json.h"

/* What all patches together may spend on one object: roughly bytes added, and items compared. */
#define PATCH_BUDGET (4 * MIB)
enum { PATCH_MAX_OPERATIONS = 1000 };

typedef struct {
    size_t spent;
} PatchBudget;

bool patch_spend(PatchBudget *budget, size_t amount, Err *err);
/* Pays for placing value under depth levels of the object. */
bool patch_admit(PatchBudget *budget, const json_t *value, size_t depth, Err *err);

/* RFC 6902. Errors of the first begin with a field of the operation. */
bool json_patch_check(const json_t *operation, Err *err);
bool json_patch_apply(const json_t *operation, json_t *object, PatchBudget *budget, Err *err);

/* RFC 7386. patch is a mapping. */
bool json_merge(const json_t *patch, json_t *object, PatchBudget *budget, Err *err);

/* patch is a mapping. Errors begin with the path of a field. */
bool strategic_merge(const json_t *patch, json_t *object, PatchBudget *budget, Err *err);

/* merge_schema.c. Which lists of the built-in kinds a strategic merge patch merges, and by what
 * key. */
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
