#include "graph/model/graph.h"

#include "base/semver.h"
#include "base/str.h"

void graph_index(Graph *graph)
{
    size_t *out = graph->out = xcalloc(graph->edge_count + 1, sizeof *out);
    size_t *in = graph->in = xcalloc(graph->edge_count + 1, sizeof *in);
    for (size_t i = 0; i < graph->edge_count; i++) {
        graph->nodes[graph->edges[i].from].out_count++;
        graph->nodes[graph->edges[i].to].in_count++;
    }
    /* Each node gets its part of both lists, and is counted again as that is filled. */
    for (size_t i = 0; i < graph->node_count; i++) {
        GraphNode *node = &graph->nodes[i];
        node->out = out;
        node->in = in;
        out += node->out_count;
        in += node->in_count;
        node->out_count = node->in_count = 0;
        if (!map_get(&graph->by_version, node->version))
            map_put(&graph->by_version, node->version, node);
    }
    for (size_t i = 0; i < graph->edge_count; i++) {
        GraphNode *source = &graph->nodes[graph->edges[i].from];
        source->out[source->out_count++] = i;
    }
    for (size_t i = 0; i < graph->edge_count; i++) {
        GraphNode *target = &graph->nodes[graph->edges[graph->out[i]].to];
        target->in[target->in_count++] = graph->out[i];
    }
}

void graph_free(Graph *graph)
{
    for (size_t i = 0; i < graph->valve_count; i++) {
        free(graph->valves[i].limits);
        free(graph->valves[i].pauses);
    }
    free(graph->nodes);
    free(graph->edges);
    free(graph->valves);
    free(graph->aliases);
    free(graph->out);
    free(graph->in);
    map_free(&graph->by_version);
    json_decref(graph->reply);
    *graph = (Graph){0};
}

size_t graph_find(const Graph *graph, const char *version)
{
    const GraphNode *node = version ? map_get(&graph->by_version, version) : NULL;
    return node ? (size_t)(node - graph->nodes) : NO_NODE;
}

size_t graph_find_payload(const Graph *graph, const char *payload)
{
    for (size_t i = 0; i < graph->node_count; i++)
        if (str_eq(graph->nodes[i].payload, payload))
            return i;
    for (size_t i = 0; i < graph->alias_count; i++)
        if (str_eq(graph->aliases[i].payload, payload))
            return graph->aliases[i].node;
    return NO_NODE;
}

const GraphEdge *graph_edge(const Graph *graph, size_t from, size_t to)
{
    if (from == NO_NODE)
        return NULL;
    const GraphNode *node = &graph->nodes[from];
    for (size_t i = 0; i < node->out_count; i++)
        if (graph->edges[node->out[i]].to == to)
            return &graph->edges[node->out[i]];
    return NULL;
}

EdgeState graph_edge_state(const Graph *graph, const GraphEdge *edge, double wariness, Epoch now)
{
    return valve_state(&graph->valves[edge->valve], wariness, now);
}

int graph_version_compare(const char *a, const char *b)
{
    Version left, right;
    if (version_parse(a, &left) && version_parse(b, &right))
        return version_compare(&left, &right);
    return strverscmp(a, b);
}
