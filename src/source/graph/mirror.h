/* A static copy of update graphs: each reply as a file and as its gzip, and index.json, which lists
 * them. The next copy into the same folder removes only what that index lists. */
#pragma once

#include "graph/openshift/openshift.h"
#include "source/graph/folder.h"

#define GRAPH_MIRROR_INDEX "index.json"

typedef struct {
    const GraphFolder *streams;      /* optional */
    const OpenShiftGraph *openshift; /* optional */
    double wariness;
    Epoch at;
} GraphMirror;

/* dir must be absent, empty, or an earlier copy. Gives the new index, or NULL. */
json_t *graph_mirror_write(const GraphMirror *mirror, const char *dir, Err *err);
