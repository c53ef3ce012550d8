#include "graph/model/route.h"

GraphRoute graph_follow(const Graph *graph, size_t from, const GraphClient *client, Epoch start,
                        int64_t hop_time)
{
    GraphRoute route = {.last = from};
    EdgeState waited = {0};
    for (Epoch now = start;;) {
        route.end = graph_next_hop(graph, route.last, client, now);
        if (route.end.kind == HOP_GO) {
            route.last = route.end.to;
            *ARRAY_PUSH(route.steps, route.count) = (RouteStep){route.last, now, waited};
            waited = (EdgeState){0};
            now += hop_time;
        } else if (route.end.kind == HOP_WAIT && route.end.state.opens != NEVER) {
            waited = route.end.state;
            now = waited.opens;
        } else {
            return route;
        }
    }
}

void graph_route_free(GraphRoute *route)
{
    free(route->steps);
    *route = (GraphRoute){0};
}
