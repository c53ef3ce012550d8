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

/* The CRDs that renders hold. Zero is empty. */
typedef struct {
    json_t *by_kind; /* "group/Kind" to {name, clusterScoped, served: {VERSION: true}} */
} Definitions;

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

/* A later definition of a kind replaces an earlier one. */
void definitions_add(Definitions *definitions, const Render *render);
void definitions_free(Definitions *definitions);

/* Adds to findings all that a sync would refuse. */
void catalog_build(Catalog *catalog, const Render *render, const Definitions *definitions,
                   const Placement *placement, Findings *findings);
void catalog_free(Catalog *catalog);
