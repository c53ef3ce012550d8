/* What server-side apply would make of an object, worked out from its managedFields. The server
 * does not show a result that it refuses, and this one can be varied. No I/O. */
#pragma once

#include "base/json.h"

typedef enum {
    EXTRA_DROPPED, /* ours, so the apply removes it */
    EXTRA_FOREIGN, /* another manager's or nobody's, so it stays */
} ExtraKind;

/* A field of the live object that the manifest lacks. Metadata, the data of ConfigMaps and Secrets
 * and the replica count are never among them. */
typedef struct {
    ExtraKind kind;
    char *path;
    char *manager; /* of a foreign one; NULL if it has none, like a default */
    bool reversed; /* a dropped one stays, and a foreign one is removed */
} Extra;

typedef struct {
    Extra *items;
    size_t count;
} Extras;

/* Fills in *extras if it is empty; otherwise it is from a call with the same objects, and its
 * choices are followed. A dropped field that stays passes to KEPT_MANAGER. */
json_t *merge_manifest(const json_t *live, const json_t *desired, Extras *extras) NEVER_NULL;
void extras_free(Extras *extras);

/* The JSON patch from live to merged. It leaves the resourceVersion alone. */
json_t *merge_patch(const json_t *live, const json_t *merged) NEVER_NULL;
