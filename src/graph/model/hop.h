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

typedef struct {
    size_t to;
    Epoch at;
    EdgeState waited; /* what held the client before this hop; EDGE_OPEN if nothing did */
} RouteStep;

/* All the hops of one client, if the policy stays as it is and every update succeeds. */
typedef struct {
    RouteStep *steps;
    size_t count;
    size_t last; /* the node at which it ends */
    Hop end;     /* why it goes no further */
} GraphRoute;

/* The client asks again hop_time seconds after each hop. */
GraphRoute graph_follow(const Graph *graph, size_t from, const GraphClient *client, Epoch start,
                        int64_t hop_time);
void graph_route_free(GraphRoute *route);
#define AUTO_GRAPH_ROUTE CLEANUP(graph_route_free)
