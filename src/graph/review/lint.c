/* The checks of a built graph. */
#include "graph/review/lint.h"

#include "graph/model/hop.h"
#include "graph/model/stream_parts.h"

typedef struct {
    const Stream *stream;
    const Graph *graph;
    Notes *notes;
    Epoch now;
} Lint;

static NoteSubject about(const Lint *lint, const char *kind, const GraphNode *node,
                         const StrList *versions)
{
    return (NoteSubject){NOTE_ERROR,          kind,          lint->stream->paths[STREAM_RELEASES],
                         node->release->line, node->version, versions};
}

static const GraphNode *source_of(const Graph *graph, const GraphNode *node, size_t index)
{
    return &graph->nodes[graph->edges[node->in[index]].from];
}

static void check_downgrades(const Lint *lint, const GraphNode *target)
{
    AUTO_STRLIST StrList higher = {0};
    for (size_t i = 0; i < target->in_count; i++) {
        const char *from = source_of(lint->graph, target, i)->version;
        if (graph_version_compare(from, target->version) > 0)
            strlist_add(&higher, from);
    }
    if (higher.count)
        notes_add(lint->notes, about(lint, "downgrade", target, &higher),
                  "the edge from %s to %s lowers the version", versions_text(&higher).text,
                  target->version);
}

static bool is_destination(const GraphNode *node)
{
    const StreamRelease *release = node->release;
    bool meant = (release->rolled_out || release->barrier) && !release_is_cut_off(release);
    return !node->deadend && (node->in_count > 0 || meant);
}

static bool leads_forward(const Graph *graph, const GraphNode *node)
{
    for (size_t i = 0; i < node->out_count; i++)
        if (graph->nodes[graph->edges[node->out[i]].to].age > node->age)
            return true;
    return false;
}

static const char *newest_destination(const Lint *lint, int64_t *age)
{
    const Graph *graph = lint->graph;
    for (size_t i = graph->node_count; i-- > 0;) {
        *age = graph->nodes[i].age;
        if (is_destination(&graph->nodes[i]))
            return graph->nodes[i].version;
    }
    return NULL;
}

static void check_ways_forward(const Lint *lint)
{
    const Graph *graph = lint->graph;
    int64_t age = 0;
    const char *newest = newest_destination(lint, &age);
    AUTO_STRLIST StrList stranded = {0};
    const GraphNode *first = NULL;
    for (size_t i = 0; newest && graph->nodes[i].age < age; i++) {
        const GraphNode *node = &graph->nodes[i];
        if (node->deadend || leads_forward(graph, node))
            continue;
        first = first ? first : node;
        strlist_add(&stranded, node->version);
    }
    if (!first)
        return;
    NoteSubject subject = about(lint, "no-way-forward", first, &stranded);
    subject.to = newest;
    notes_add(lint->notes, subject, "no edge leads on from %s, though %s is released",
              versions_text(&stranded).text, newest);
}

/* Whether the least or the most wary of the clients that the edge is open to would take it. */
static bool is_taken(const Graph *graph, const GraphEdge *edge, Epoch at)
{
    double ends[] = {0, MIN(MAX(valve_level(&graph->valves[edge->valve], at), 0), 1)};
    for (size_t i = 0; i < COUNT(ends); i++) {
        Hop hop = graph_next_hop(graph, edge->from, &(GraphClient){.wariness = ends[i]}, at);
        if (hop.kind == HOP_GO && hop.to == edge->to)
            return true;
    }
    return false;
}

/* A newer release leads past a dead end only as far as its own rollout has got. */
static void check_dead_end(const Lint *lint, const GraphNode *target)
{
    const Graph *graph = lint->graph;
    AUTO_STRLIST StrList trapped = {0};
    for (size_t i = 0; target->deadend && i < target->in_count; i++) {
        const GraphEdge *edge = &graph->edges[target->in[i]];
        Epoch widest = MIN(MAX(valve_settles(&graph->valves[edge->valve]), lint->now), LAST_EPOCH);
        if (is_taken(graph, edge, lint->now) || is_taken(graph, edge, widest) ||
            is_taken(graph, edge, LAST_EPOCH))
            strlist_add(&trapped, graph->nodes[edge->from].version);
    }
    if (trapped.count)
        notes_add(lint->notes, about(lint, "into-dead-end", target, &trapped),
                  "clients of %s still update to the dead end %s; add removeIncoming",
                  versions_text(&trapped).text, target->version);
}

static void check_graph(const Lint *lint)
{
    const Graph *graph = lint->graph;
    for (size_t i = 0; i < graph->node_count; i++) {
        check_downgrades(lint, &graph->nodes[i]);
        check_dead_end(lint, &graph->nodes[i]);
    }
    check_ways_forward(lint);
}

static void check_barriers(const Lint *lint)
{
    const Graph *graph = lint->graph;
    int64_t farthest = -1; /* that an edge from the releases so far leads to */
    size_t next = 0;
    for (int64_t age = 0; age < (int64_t)lint->stream->release_count; age++) {
        const StreamRelease *release = &lint->stream->releases[age];
        if (release->barrier && farthest > age)
            notes_add(lint->notes,
                      (NoteSubject){NOTE_ERROR, "skipped-barrier",
                                    lint->stream->paths[STREAM_UPDATES], release->updates_line,
                                    .to = release->version},
                      "the barrier %s is not built, so older clients skip it; a barrier rule in "
                      "policy.yaml would hold them",
                      release->version);
        if (next == graph->node_count || graph->nodes[next].age != age)
            continue;
        const GraphNode *node = &graph->nodes[next++];
        for (size_t i = 0; i < node->out_count; i++)
            farthest = MAX(farthest, graph->nodes[graph->edges[node->out[i]].to].age);
    }
}

static void check_payloads(const Lint *lint)
{
    const Graph *graph = lint->graph;
    AUTO_MAP Map owners = {0};
    for (size_t i = 0; i < graph->node_count + graph->alias_count; i++) {
        const GraphAlias *alias =
            i < graph->node_count ? NULL : &graph->aliases[i - graph->node_count];
        GraphNode *node = &graph->nodes[alias ? alias->node : i];
        const GraphNode *other = map_put(&owners, alias ? alias->payload : node->payload, node);
        if (other && other != node)
            notes_add(lint->notes, about(lint, "shared-payload", node, NULL),
                      "%s has a payload of %s, so its clients mistake their version", node->version,
                      other->version);
    }
}

void lint_stream(const Stream *stream, Epoch now, Notes *notes)
{
    notes->stream = stream->name;
    for (size_t i = stream_first_served(stream); i < stream->graph_count; i++) {
        Lint lint = {stream, &stream->graphs[i], notes, now};
        NoteText name = graph_name(lint.graph);
        notes->graph = name.text;
        check_barriers(&lint);
        check_payloads(&lint);
        check_graph(&lint);
        notes->graph = NULL;
    }
    lint_rules(stream, notes);
    notes->stream = NULL;
}
