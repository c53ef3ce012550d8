/* All the hops of one client, if the policy stays as it is and every update succeeds. */
#pragma once

#include "graph/model/hop.h"

typedef struct {
    size_t to;
    Epoch at;
    EdgeState waited; /* what held the client before this hop; EDGE_OPEN if nothing did */
} RouteStep;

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
