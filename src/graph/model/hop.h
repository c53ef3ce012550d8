/* A client's next step, chosen as Zincati chooses: the newest target that is open to it. */
#pragma once

#include "base/str.h"
#include "graph/model/graph.h"

typedef struct {
    double wariness;
    const StrList *excluded; /* optional: versions that it does not take, such as failed ones */
    const char *max_version; /* optional: it takes none above this */
} GraphClient;

typedef enum {
    HOP_GO,       /* to is open now */
    HOP_WAIT,     /* state says what holds to, the target that opens first */
    HOP_EXCLUDED, /* there is no target but excluded or capped ones; to is the newest excluded */
    HOP_CAPPED,   /* all targets are above max_version; to is the newest */
    HOP_DEADEND,  /* the node's deadend is the reason */
    HOP_NONE,     /* no edge leads to a newer release */
} HopKind;

typedef struct {
    HopKind kind;
    size_t to; /* or NO_NODE */
    EdgeState state;
} Hop;

Hop graph_next_hop(const Graph *graph, size_t from, const GraphClient *client, Epoch now);
