/* A Cincinnati server's reply as a Graph. */
#include "base/str.h"
#include "graph/model/graph.h"

static const char *metadata_text(const json_t *node, const char *key)
{
    return json_string_value(json_object_get(json_object_get(node, "metadata"), key));
}

static const char *reason_if(const json_t *node, const char *flag, const char *reason)
{
    if (!str_eq(metadata_text(node, flag), "true"))
        return NULL;
    return str_or(metadata_text(node, reason), GENERIC_REASON);
}

typedef struct {
    GraphNode node;
    uint32_t position; /* in the reply */
} Ranked;

static int compare_ranked(const void *a, const void *b)
{
    const Ranked *left = a, *right = b;
    if (left->node.age != right->node.age)
        return left->node.age < right->node.age ? -1 : 1;
    int order = graph_version_compare(left->node.version, right->node.version);
    return order ? order : (left->position > right->position) - (left->position < right->position);
}

/* Gives the new index of each position in the reply. */
static uint32_t *sort_nodes(Graph *graph, bool aged)
{
    AUTO_FREE Ranked *order = xcalloc(graph->node_count + 1, sizeof *order);
    uint32_t *indexes = xcalloc(graph->node_count + 1, sizeof *indexes);
    for (uint32_t i = 0; i < graph->node_count; i++) {
        order[i] = (Ranked){graph->nodes[i], i};
        order[i].node.age = aged ? order[i].node.age : 0;
    }
    qsort(order, graph->node_count, sizeof *order, compare_ranked);
    for (uint32_t i = 0; i < graph->node_count; i++) {
        graph->nodes[i] = order[i].node;
        graph->nodes[i].age = aged ? order[i].node.age : i;
        indexes[order[i].position] = i;
    }
    return indexes;
}

static bool read_nodes(const json_t *nodes, Graph *graph, bool *aged, Err *err)
{
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *entry = json_array_get(nodes, i);
        GraphNode *node = ARRAY_PUSH(graph->nodes, graph->node_count);
        *node = (GraphNode){
            .version = json_text(entry, "version"),
            .payload = json_text(entry, "payload"),
            .barrier =
                reason_if(entry, FCOS_KEY("updates.barrier"), FCOS_KEY("updates.barrier_reason")),
            .deadend =
                reason_if(entry, FCOS_KEY("updates.deadend"), FCOS_KEY("updates.deadend_reason")),
        };
        if (str_empty(node->version))
            return err_input(err, "nodes[%zu]: no version", i);
        const char *age = metadata_text(entry, FCOS_KEY("releases.age_index"));
        if (age && !str_to_int(age, &node->age))
            return err_input(err, "nodes[%zu]: age_index is not a number", i);
        *aged = *aged && age;
        if (str_eq(metadata_text(entry, AUTOMATIC_KEY), "false"))
            graph->automatic = false;
    }
    return true;
}

static bool read_position(const json_t *value, const Graph *graph, uint32_t *out)
{
    json_int_t position = json_is_integer(value) ? json_integer_value(value) : -1;
    *out = (uint32_t)position;
    return position >= 0 && (size_t)position < graph->node_count;
}

/* The first mention counts, and conditional edges are read first. */
static void add_once(Graph *graph, Map *seen, GraphEdge edge)
{
    char key[24];
    snprintf(key, sizeof key, "%u>%u", edge.from, edge.to);
    if (!map_put(seen, key, graph))
        *ARRAY_PUSH(graph->edges, graph->edge_count) = edge;
}

static void read_conditional_edges(const json_t *groups, Graph *graph, Map *seen)
{
    AUTO_MAP Map by_version = {0};
    for (size_t i = graph->node_count; i-- > 0;)
        map_put(&by_version, graph->nodes[i].version, &graph->nodes[i]);
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *edges = json_at(json_array_get(groups, i), "edges");
        for (size_t j = 0; j < json_array_size(edges); j++) {
            const GraphNode *from =
                                map_get(&by_version, json_text(json_array_get(edges, j), "from")),
                            *to = map_get(&by_version, json_text(json_array_get(edges, j), "to"));
            if (from && to)
                add_once(graph, seen,
                         (GraphEdge){(uint32_t)(from - graph->nodes), (uint32_t)(to - graph->nodes),
                                     .conditional = true});
        }
    }
}

bool graph_from_reply(json_t *reply, Graph *out, Err *err)
{
    *out = (Graph){
        .reply = json_incref(reply), .automatic = true, .valves = NEW(Valve), .valve_count = 1};
    const json_t *nodes = json_at(reply, "nodes"), *edges = json_at(reply, "edges");
    if (!json_is_array(nodes) || !json_is_array(edges))
        return err_input(err, "not an update graph: it needs the lists nodes and edges");
    bool aged = true;
    if (!read_nodes(nodes, out, &aged, err))
        return false;
    AUTO_FREE uint32_t *indexes = sort_nodes(out, aged);
    AUTO_MAP Map seen = {0};
    read_conditional_edges(json_at(reply, "conditionalEdges"), out, &seen);
    for (size_t i = 0; i < json_array_size(edges); i++) {
        const json_t *pair = json_array_get(edges, i);
        GraphEdge edge = {0};
        if (json_array_size(pair) != 2 ||
            !read_position(json_array_get(pair, 0), out, &edge.from) ||
            !read_position(json_array_get(pair, 1), out, &edge.to))
            return err_input(err, "edges[%zu]: not a pair of positions in nodes", i);
        add_once(out, &seen, (GraphEdge){.from = indexes[edge.from], .to = indexes[edge.to]});
    }
    graph_index(out);
    return true;
}
