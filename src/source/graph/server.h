/* Reading the update graph of a Cincinnati server, for clients of every wariness.
 *
 * The protocol has no way to ask how far an edge is open. But a warier client never sees more, so a
 * few requests at chosen values find each edge's level, however many clusters there are. */
#pragma once

#include "graph/model/graph.h"

#define GRAPH_SERVER_MAX_REPLY (32 * MIB)
enum { GRAPH_SERVER_STEPS = 100 }; /* levels are found to one in this many, rounded down */

typedef struct {
    const char *url;
    const char *stream, *channel; /* one of them: Fedora CoreOS's dialect, or OpenShift's */
    const char *architecture;     /* optional */
    bool oci;
    const char *token, *ca_pem; /* optional */
} GraphServer;

typedef struct ServedGraph ServedGraph;

/* Needs a task. A reply that is no graph is ERR_INPUT. */
ServedGraph *served_graph_fetch(const GraphServer *server, Err *err);
/* Each edge has its level as a fixed limit. */
const Graph *served_graph(const ServedGraph *served);
bool served_graph_equal(const ServedGraph *a, const ServedGraph *b);
/* NULL is allowed. */
void served_graph_free(ServedGraph *served);
