/* A Bundle: all that a sync needs, with no further use for the source. */
#pragma once

#include "manifest/redact.h"
#include "manifest/render.h"
#include "sync/store/lookups.h"

typedef struct {
    Render render;
    json_t *mutations;     /* a list, or NULL */
    json_t *lifecycle;     /* a Release's hooks, or NULL */
    char *namespace;       /* for objects that name none */
    bool forces_namespace; /* and for those that do */
    json_t *schedule;      /* of its fleet.yaml or its project, or NULL */
    char *revision;        /* for people */
    json_t *commit;        /* as checkout_commit gives it; not stored */
    Redactor secrets;      /* values from Secrets that went into the render */
    json_t *nested;        /* how the render was translated (render/nested/nested.h), or NULL */
    json_t *namespace_metadata; /* {labels, annotations}, or NULL */
    json_t *basis;              /* its maker's note of what it was made from, or NULL */
    bool waits_for_kinds;
    ChartFacts chart;
} Bundle;

void bundle_free(Bundle *bundle);
#define AUTO_BUNDLE CLEANUP(bundle_free)

enum { BUNDLE_VERSION = 1 };

/* The stored form (docs/operations/storage.md), compressed. The revision and the render's inputs
 * are kept in the inventory. */
void bundle_encode(const Bundle *bundle, Buf *out);
bool bundle_decode(const Buf *packed, Bundle *out, Err *err);
