/* Where the graph server keeps the streams that it last accepted, for its next start and for its
 * replicas: gzipped {format, streams}, with a record of source/graph/folder.h for each. */
#pragma once

#include "kube/client.h"

typedef struct {
    const char *dir;        /* either this, */
    Kube *kube;             /* or these two */
    const char *config_map; /* in the connection's namespace; it must exist */
} GraphState;

/* The records by name, or NULL. They are empty before the first save. */
json_t *graph_state_read(const GraphState *state, Err *err);
/* Stores those of the records that are not older than the stored ones, and then gives all. */
json_t *graph_state_add(const GraphState *state, const json_t *records, Err *err);
