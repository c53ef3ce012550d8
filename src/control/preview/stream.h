/* An UpdateStream's graph, loaded and verified by the controller's own code in this process. */
#pragma once

#include "graph/model/graph.h"
#include "kube/client.h"

typedef struct StreamPreview StreamPreview;

/* Reads with kube's credentials, and writes nothing. NULL if there is no graph to be had. */
StreamPreview *stream_preview_load(Kube *kube, json_t *object, bool allow_file_sources, Err *err);
const Graph *stream_preview_graph(const StreamPreview *preview);
/* NULL is allowed. */
void stream_preview_free(StreamPreview *preview);
