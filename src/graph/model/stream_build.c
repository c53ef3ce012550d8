/* From a stream's releases and rules to the graph of each architecture and scheme. */
#include "graph/model/stream_parts.h"

/* What the rules for the target in hand say about the edge from one release. */
typedef struct {
    bool added, removed, restricted, done;
} Source;

typedef struct {
    const Stream *stream;
    Graph *graph;
    /* By position in the index: */
    size_t *node;  /* or NO_NODE */
    size_t *floor; /* the nearest barrier before it that holds, or 0 */
    Source *sources;
    size_t size; /* edges and entries of valves, over all graphs */
} Builder;

const char *release_payload(const StreamRelease *release, const Graph *graph)
{
    if (!graph->basearch)
        return release->version;
    for (size_t i = release->payload_count; i-- > 0;) {
        const StreamPayload *payload = &release->payloads[i];
        if (payload->oci == graph->oci && str_eq(payload->basearch, graph->basearch))
            return payload->payload;
    }
    return NULL;
}

bool alias_fits(const PolicyRule *rule, const Graph *graph)
{
    return rule->action == RULE_ALIAS && graph->basearch &&
           graph->oci == (strpbrk(rule->payload, "@:") != NULL) &&
           (!rule->basearch || str_eq(rule->basearch, graph->basearch));
}

/* In the index; the version must be there. */
static size_t stream_position(const Stream *stream, const char *version)
{
    return (size_t)((StreamRelease *)map_get(&stream->by_version, version) - stream->releases);
}

static void add_nodes(Builder *builder)
{
    Graph *graph = builder->graph;
    size_t floor = 0;
    for (size_t i = 0; i < builder->stream->release_count; i++) {
        const StreamRelease *release = &builder->stream->releases[i];
        const char *payload = release_payload(release, graph);
        builder->floor[i] = floor;
        if (release->barrier && (payload || release->firm))
            floor = i;
        builder->node[i] = payload && !release->removed ? graph->node_count : NO_NODE;
        if (builder->node[i] == NO_NODE)
            continue;
        *ARRAY_PUSH(graph->nodes, graph->node_count) =
            (GraphNode){release->version, payload,          (int64_t)i,
                        release->barrier, release->deadend, .release = release};
        for (size_t j = 0; j < release->rule_count; j++)
            if (alias_fits(release->rules[j], graph))
                *ARRAY_PUSH(graph->aliases, graph->alias_count) =
                    (GraphAlias){builder->node[i], release->rules[j]->payload};
    }
}

static void add_limit(Valve *valve, const Limit *limit)
{
    if (limit->curve != CURVE_FIXED || limit->fraction < 1 || limit->start > 0)
        *ARRAY_PUSH(valve->limits, valve->limit_count) =
            limit; // NOLINT(bugprone-sizeof-expression)
}

static int compare_pauses(const void *a, const void *b)
{
    Epoch left = (*(const GraphPause *const *)a)->since,
          right = (*(const GraphPause *const *)b)->since;
    return (left > right) - (left < right);
}

/* from is NULL for the edges that no rule names. */
static uint32_t add_valve(Builder *builder, const StreamRelease *target, const char *from)
{
    Valve valve = {0};
    if (target->rollout.given)
        add_limit(&valve, &target->rollout.limit);
    for (size_t i = 0; i < target->rule_count; i++) {
        const PolicyRule *rule = target->rules[i];
        if (rule->from && !str_eq(rule->from, from))
            continue;
        if (rule->action == RULE_THROTTLE || rule->action == RULE_ROLLOUT)
            add_limit(&valve, &rule->limit);
        else if (rule->action == RULE_PAUSE)
            *ARRAY_PUSH(valve.pauses, valve.pause_count) =
                &rule->pause; // NOLINT(bugprone-sizeof-expression)
    }
    if (!valve.limits && !valve.pauses)
        return 0;
    if (valve.pauses)
        qsort(valve.pauses, valve.pause_count, sizeof(GraphPause *), compare_pauses);
    builder->size += valve.limit_count + valve.pause_count;
    Graph *graph = builder->graph;
    *ARRAY_PUSH(graph->valves, graph->valve_count) = valve;
    return (uint32_t)graph->valve_count - 1;
}

static void add_edge(Builder *builder, size_t from, size_t to, uint32_t valve)
{
    const StreamRelease *releases = builder->stream->releases;
    Source *source = &builder->sources[from];
    builder->size++;
    if (source->removed || source->done || builder->node[from] == NO_NODE ||
        releases[from].deadend || from < builder->floor[to])
        return;
    source->done = source->added;
    if (source->restricted)
        valve = add_valve(builder, &releases[to], releases[from].version);
    *ARRAY_PUSH(builder->graph->edges, builder->graph->edge_count) =
        (GraphEdge){(uint32_t)builder->node[from], (uint32_t)builder->node[to], .valve = valve};
}

static Source *source_of(Builder *builder, const PolicyRule *rule)
{
    return &builder->sources[stream_position(builder->stream, rule->from)];
}

bool release_is_cut_off(const StreamRelease *target)
{
    for (size_t i = 0; i < target->rule_count; i++) {
        const PolicyRule *rule = target->rules[i];
        if (rule->action == RULE_REMOVE_INCOMING || rule->action == RULE_DEADEND ||
            (rule->action == RULE_REMOVE_EDGE && !rule->from))
            return true;
    }
    return false;
}

static void add_edges_into(Builder *builder, size_t to)
{
    const StreamRelease *target = &builder->stream->releases[to];
    if (builder->node[to] == NO_NODE || release_is_cut_off(target) ||
        builder->size > STREAM_MAX_EDGES)
        return;
    for (size_t i = 0; i < target->rule_count; i++) {
        const PolicyRule *rule = target->rules[i];
        if (!rule->from)
            continue;
        Source *source = source_of(builder, rule);
        if (rule->action == RULE_ADD_EDGE)
            source->added = true;
        else if (rule->action == RULE_REMOVE_EDGE)
            source->removed = true;
        else
            source->restricted = true;
    }
    uint32_t valve = add_valve(builder, target, NULL);
    if (target->rolled_out || target->barrier)
        for (size_t from = builder->floor[to]; from < to; from++)
            add_edge(builder, from, to, valve);
    for (size_t i = 0; i < target->rule_count; i++)
        if (target->rules[i]->action == RULE_ADD_EDGE)
            add_edge(builder, stream_position(builder->stream, target->rules[i]->from), to, valve);
    for (size_t i = 0; i < target->rule_count; i++)
        if (target->rules[i]->from)
            *source_of(builder, target->rules[i]) = (Source){0};
}

/* Only an added edge can lead back, so every cycle has a rule to blame. */
static bool fail_on_cycle(const Stream *stream, const Graph *graph, const size_t *cycle,
                          size_t length, Err *err)
{
    AUTO_BUF Buf path = {0};
    int line = 1;
    for (size_t i = 0; i < length; i++) {
        const GraphNode *from = &graph->nodes[cycle[i]],
                        *to = &graph->nodes[cycle[(i + 1) % length]];
        buf_addf(&path, "%s -> ", from->version);
        for (size_t j = 0; to->age < from->age && j < to->release->rule_count; j++) {
            const PolicyRule *rule = to->release->rules[j];
            if (rule->action == RULE_ADD_EDGE && str_eq(rule->from, from->version))
                line = rule->line;
        }
    }
    return err_input(err, "%s:%d: addEdge makes a cycle: %s%s", stream->paths[STREAM_POLICY], line,
                     buf_text(&path), graph->nodes[cycle[0]].version);
}

static bool check_acyclic(const Stream *stream, const Graph *graph, Err *err)
{
    size_t count = graph->node_count;
    AUTO_FREE size_t *path = xcalloc(count + 1, sizeof *path);
    AUTO_FREE size_t *followed = xcalloc(count + 1, sizeof *followed); /* edges, of each node */
    AUTO_FREE size_t *depth_of = xcalloc(count + 1, sizeof *depth_of); /* 0 off the path */
    for (size_t root = 0; root < count; root++) {
        size_t depth = 0;
        path[depth++] = root;
        depth_of[root] = depth;
        while (depth > 0) {
            size_t at = path[depth - 1];
            if (followed[at] == graph->nodes[at].out_count) {
                depth_of[path[--depth]] = 0;
                continue;
            }
            size_t next = graph->edges[graph->nodes[at].out[followed[at]++]].to;
            if (depth_of[next])
                return fail_on_cycle(stream, graph, path + depth_of[next] - 1,
                                     depth - depth_of[next] + 1, err);
            path[depth++] = next;
            depth_of[next] = depth;
        }
    }
    return true;
}

static bool build(Builder *builder, Err *err)
{
    const Stream *stream = builder->stream;
    Graph *graph = builder->graph;
    graph->automatic = stream->policy.automatic;
    *ARRAY_PUSH(graph->valves, graph->valve_count) = (Valve){0};
    add_nodes(builder);
    for (size_t i = stream->release_count; i-- > 0;)
        if (stream->releases[i].rolled_out)
            add_edges_into(builder, i);
    for (size_t i = 0; i < stream->release_count; i++)
        if (!stream->releases[i].rolled_out)
            add_edges_into(builder, i);
    graph_index(graph);
    for (size_t i = 0; i < graph->alias_count; i++)
        builder->size += graph->nodes[graph->aliases[i].node].out_count;
    if (builder->size > STREAM_MAX_EDGES)
        return err_input(
            err, "%s:1: more than %d edges; add a barrier, or drop the rollouts of old releases",
            stream->paths[STREAM_RELEASES], STREAM_MAX_EDGES);
    return check_acyclic(stream, graph, err);
}

bool stream_build_graphs(Stream *stream, Err *err)
{
    size_t count = stream->release_count + 1;
    AUTO_FREE size_t *node = xcalloc(count, sizeof *node);
    AUTO_FREE size_t *floor = xcalloc(count, sizeof *floor);
    AUTO_FREE Source *sources = xcalloc(count, sizeof *sources);
    Builder builder = {.stream = stream, .node = node, .floor = floor, .sources = sources};
    stream->graph_count = 1 + 2 * stream->architectures.count;
    stream->graphs = xcalloc(stream->graph_count, sizeof *stream->graphs);
    for (size_t i = 0; i < stream->graph_count; i++) {
        builder.graph = &stream->graphs[i];
        if (i > 0)
            *builder.graph =
                (Graph){.basearch = stream->architectures.items[(i - 1) / 2], .oci = i % 2 == 0};
        if (!build(&builder, err))
            return false;
    }
    return true;
}
