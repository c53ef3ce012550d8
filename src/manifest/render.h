/* A render: the objects that a source gave, in its order, before mutations and before a cluster
 * is asked about them. They are kept as text, which is a tenth the size of a tree. */
#pragma once

#include "base/digest.h"
#include "base/json.h"
#include "base/str.h"
#include "manifest/yaml/yaml.h"

typedef struct {
    char *json;      /* compact, keys sorted; a mapping with apiVersion, kind and metadata */
    char *place;     /* "web/deployment.yaml:12" */
    bool shared_crd; /* from a chart's crds/ folder */
} RenderedObject;

/* Zero is empty. */
typedef struct {
    RenderedObject *objects;
    size_t count;
    size_t bytes;    /* of all json */
    Digest inputs;   /* set by renderers whose output can differ between runs on equal input */
    StrList *faults; /* if set, a bad document is no error: it is noted here and left out */
    bool (*pause)(Err *err); /* if set, called now and then as objects are added; false ends that */
} Render;

enum { RENDER_MAX_OBJECTS = 100000 };
#define RENDER_MAX_BYTES (256 * MIB)

/* Adds the objects in the text of one file; lists are replaced by their items. */
bool render_add_text(Render *render, const char *file, const char *text, size_t len, Err *err);
/* Adds one parsed document, which is borrowed. */
bool render_add_document(Render *render, const json_t *document, const char *place, Err *err);
/* Whether the render collects faults; if so, err has been added to them. */
bool render_tolerates(const Render *render, const Err *err);
void render_remove(Render *render, size_t index);
/* The mass-prune limit: over half of a Release, when that is more than 10 objects. */
bool prune_is_massive(size_t pruned, size_t total);
void render_free(Render *render);
#define AUTO_RENDER CLEANUP(render_free)
