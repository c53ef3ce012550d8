/* Which version may follow which. A Graph never changes; time and wariness pick among its edges. */
#pragma once

#include "base/json.h"
#include "base/map.h"
#include "graph/model/limit.h"

#define NO_NODE SIZE_MAX
#define FCOS_KEY(name) "org.fedoraproject.coreos." name
/* "false" on every node of a stream that is not automatic. */
#define AUTOMATIC_KEY "convoy.kumodo.io/automatic"
/* The reason of a barrier or dead end that gives none, as Fedora CoreOS spells it. */
#define GENERIC_REASON "generic"

typedef struct {
    const char *version, *payload;
    int64_t age;                         /* greater is newer */
    const char *barrier, *deadend;       /* the reason, or NULL if it is not one */
    const struct StreamRelease *release; /* NULL in a graph that was read from a reply */
    size_t *out;                         /* the edges that leave it, as positions in Graph.edges */
    size_t out_count;
    size_t *in; /* likewise those that reach it, oldest source first */
    size_t in_count;
} GraphNode;

typedef struct {
    uint32_t from, to; /* positions in Graph.nodes */
    uint32_t valve;    /* position in Graph.valves */
    bool conditional;  /* OpenShift's: it carries risks, and graph_next_hop does not take it */
} GraphEdge;

/* Another payload by which a client may know a node. */
typedef struct {
    size_t node;
    const char *payload;
} GraphAlias;

typedef struct {
    const char *basearch; /* NULL in the graph of all versions, which charts and apps use */
    bool oci;
    bool automatic;
    GraphNode *nodes; /* oldest first */
    size_t node_count;
    GraphEdge *edges;
    size_t edge_count;
    Valve *valves; /* the first restricts nothing */
    size_t valve_count;
    GraphAlias *aliases;
    size_t alias_count;
    Map by_version;
    size_t *out, *in;
    json_t *reply; /* what it was read from, or NULL */
} Graph;

/* Any Cincinnati server's reply, of either dialect; all its edges are open. Nodes are put in
 * order, by version if one lacks an age_index. It keeps a reference to reply. Free out even on
 * failure. */
bool graph_from_reply(json_t *reply, Graph *out, Err *err);
/* Fills in by_version and each node's out and in, once nodes and edges are complete. */
void graph_index(Graph *graph);
void graph_free(Graph *graph);
#define AUTO_GRAPH CLEANUP(graph_free)

/* These give NO_NODE if there is none. */
size_t graph_find(const Graph *graph, const char *version);
/* As Zincati finds itself; aliases count. */
size_t graph_find_payload(const Graph *graph, const char *payload);
/* NULL if there is none, as when either is NO_NODE. */
const GraphEdge *graph_edge(const Graph *graph, size_t from, size_t to);
EdgeState graph_edge_state(const Graph *graph, const GraphEdge *edge, double wariness, Epoch now);

/* SemVer's order where both are SemVer; otherwise runs of digits compare as numbers. */
int graph_version_compare(const char *a, const char *b);
