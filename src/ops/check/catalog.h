/* The objects of a render as a sync would know them, worked out without a cluster. No I/O. */
#pragma once

#include "base/map.h"
#include "manifest/object.h"
#include "manifest/render.h"
#include "ops/check/findings.h"
#include "sync/object/identity.h"

typedef struct {
    ObjectId *id;
    const RenderedObject *rendered;
    char *version;
    int32_t wave;
    bool sound; /* it has no fault of its own, so its wave is known */
    HookKind hook;
    KeepRule keep;
} CatalogItem;

/* Where a render's objects go. */
typedef struct {
    char *namespace; /* of those that name none */
    bool forced;     /* by fleet.yaml, on all of them */
} Placement;

/* Zero is empty. It borrows from its render. */
typedef struct {
    CatalogItem *items;
    size_t count;
    Map deployed; /* by ObjectId.key, the first of each; without hooks */
} Catalog;

/* Adds the CRDs that a render holds, from "group/Kind" to {name, clusterScoped, served: {VERSION:
 * true}}. A later definition of a kind replaces an earlier one. */
void definitions_add(json_t *definitions, const Render *render);

/* Adds to findings all that a sync would refuse. */
void catalog_build(Catalog *catalog, const Render *render, const json_t *definitions,
                   const Placement *placement, Findings *findings);
void catalog_free(Catalog *catalog);

/* Faults in convoy's own manifests that otherwise show only once the controller reads them. Each
 * begins with its field. Objects of other kinds have none. */
void own_kinds_check(const json_t *object, StrList *faults);
