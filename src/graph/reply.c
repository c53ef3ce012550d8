#include "graph/reply.h"

#include "graph/model/stream.h"

#include <inttypes.h>
#include <math.h>

/* The shortest decimal that reads back as value, without an exponent. */
static json_t *fraction_text(double value)
{
    for (int digits = 0;; digits++) {
        AUTO_FREE char *text = xasprintf("%.*f", digits, fabs(value));
        if (strtod(text, NULL) == value)
            return json_string(text);
    }
}

static void set_number(json_t *metadata, const char *key, int64_t value)
{
    json_object_set_new(metadata, key, json_sprintf("%" PRId64, value));
}

static void describe_rollout(const StreamRelease *release, json_t *metadata)
{
    const Limit *limit = &release->rollout.limit;
    json_set_text(metadata, FCOS_KEY("updates.rollout"), "true");
    if (release->rollout.has_start)
        set_number(metadata, FCOS_KEY("updates.start_epoch"), limit->start);
    if (release->rollout.has_fraction)
        json_object_set_new(metadata, FCOS_KEY("updates.start_value"),
                            fraction_text(limit->fraction));
    if (limit->duration)
        set_number(metadata, FCOS_KEY("updates.duration_minutes"), limit->duration / 60);
}

static json_t *node_json(const Graph *graph, const GraphNode *node, const char *payload)
{
    json_t *metadata = json_object();
    set_number(metadata, FCOS_KEY("releases.age_index"), node->age);
    json_set_text(metadata, FCOS_KEY("scheme"),
                  !graph->basearch ? "version"
                  : graph->oci     ? "oci"
                                   : "checksum");
    json_set_text(metadata, FCOS_KEY("updates.barrier"), node->barrier ? "true" : NULL);
    json_set_text(metadata, FCOS_KEY("updates.barrier_reason"), node->barrier);
    json_set_text(metadata, FCOS_KEY("updates.deadend"), node->deadend ? "true" : NULL);
    json_set_text(metadata, FCOS_KEY("updates.deadend_reason"), node->deadend);
    json_set_text(metadata, AUTOMATIC_KEY, graph->automatic ? NULL : "false");
    if (node->release && node->release->rolled_out)
        describe_rollout(node->release, metadata);
    return json_pack("{sssoss}", "version", node->version, "metadata", metadata, "payload",
                     payload);
}

static void add_if_open(json_t *edges, const GraphEdge *edge, size_t from, const bool *open)
{
    if (open[edge->valve] && !edge->conditional)
        json_array_append_new(edges, json_pack("[II]", (json_int_t)from, (json_int_t)edge->to));
}

json_t *graph_reply(const Graph *graph, double wariness, Epoch now)
{
    AUTO_FREE bool *open = xcalloc(graph->valve_count, sizeof *open);
    for (size_t i = 0; i < graph->valve_count; i++)
        open[i] = wariness <= valve_level(&graph->valves[i], now);
    json_t *nodes = json_array(), *edges = json_array(), *reply = json_object();
    for (size_t i = 0; i < graph->node_count; i++)
        json_array_append_new(nodes, node_json(graph, &graph->nodes[i], graph->nodes[i].payload));
    for (size_t i = 0; i < graph->edge_count; i++)
        add_if_open(edges, &graph->edges[i], graph->edges[i].from, open);
    /* An alias is a copy of its node that can be left but not reached. */
    for (size_t i = 0; i < graph->alias_count; i++) {
        const GraphNode *node = &graph->nodes[graph->aliases[i].node];
        json_array_append_new(nodes, node_json(graph, node, graph->aliases[i].payload));
        for (size_t j = 0; j < node->out_count; j++)
            add_if_open(edges, &graph->edges[node->out[j]], graph->node_count + i, open);
    }
    json_object_set_new(reply, "nodes", nodes);
    json_object_set_new(reply, "edges", edges);
    return reply;
}

static int compare_levels(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

void graph_bands_at(const Graph *graph, Epoch now, GraphBands *bands)
{
    size_t count = graph->valve_count;
    bands->now = now;
    bands->valve_count = count;
    bands->levels = xreallocarray(bands->levels, count, sizeof(double));
    double *tops = bands->tops = xreallocarray(bands->tops, count, sizeof(double));
    for (size_t i = 0; i < count; i++)
        tops[i] = bands->levels[i] = valve_level(&graph->valves[i], now);
    qsort(tops, count, sizeof *tops, compare_levels);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (tops[i] >= 0 && (kept == 0 || tops[i] > tops[kept - 1]))
            tops[kept++] = tops[i];
    bands->band_count = kept;
}

size_t graph_band_of(const GraphBands *bands, double wariness)
{
    size_t band = 0;
    while (band + 1 < bands->band_count && wariness > bands->tops[band])
        band++;
    return band;
}

void graph_band_key(const GraphBands *bands, size_t band, Buf *out)
{
    for (size_t i = 0; i < bands->valve_count; i++)
        buf_adds(out, bands->tops[band] <= bands->levels[i] ? "1" : "0");
}

void graph_bands_free(GraphBands *bands)
{
    free(bands->levels);
    free(bands->tops);
    *bands = (GraphBands){0};
}
