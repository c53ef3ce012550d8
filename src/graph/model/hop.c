#include "graph/model/hop.h"

static bool is_newer(const Graph *graph, size_t a, size_t b)
{
    if (b == NO_NODE)
        return true;
    const GraphNode *left = &graph->nodes[a], *right = &graph->nodes[b];
    if (left->age != right->age)
        return left->age > right->age;
    int order = strcmp(left->version, right->version);
    return (order ? order : strcmp(left->payload, right->payload)) > 0;
}

static Hop hop_along(const Graph *graph, const GraphEdge *edge, const GraphClient *client,
                     Epoch now)
{
    const char *version = graph->nodes[edge->to].version;
    Hop hop = {.to = edge->to, .state = graph_edge_state(graph, edge, client->wariness, now)};
    if (client->max_version && graph_version_compare(version, client->max_version) > 0)
        hop.kind = HOP_CAPPED;
    else if (client->excluded && strlist_has(client->excluded, version))
        hop.kind = HOP_EXCLUDED;
    else
        hop.kind = hop.state.hold == EDGE_OPEN ? HOP_GO : HOP_WAIT;
    return hop;
}

static bool is_better(const Graph *graph, const Hop *a, const Hop *b)
{
    if (a->kind != b->kind)
        return a->kind < b->kind;
    if (a->kind == HOP_WAIT && a->state.opens != b->state.opens)
        return a->state.opens < b->state.opens;
    return is_newer(graph, a->to, b->to);
}

Hop graph_next_hop(const Graph *graph, size_t from, const GraphClient *client, Epoch now)
{
    const GraphNode *node = &graph->nodes[from];
    Hop best = {
        .kind = node->deadend ? HOP_DEADEND : HOP_NONE, .to = NO_NODE, .state.opens = NEVER};
    for (size_t i = 0; i < node->out_count; i++) {
        const GraphEdge *edge = &graph->edges[node->out[i]];
        if (edge->conditional || !is_newer(graph, edge->to, from))
            continue;
        Hop hop = hop_along(graph, edge, client, now);
        if (is_better(graph, &hop, &best))
            best = hop;
    }
    return best;
}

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
