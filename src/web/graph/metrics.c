#include "web/graph/metrics.h"

#include "graph/model/wariness.h"
#include "io/usage.h"

#define FCOS(name) "fcos_cincinnati_" name
#define GRAPH_LABELS .labels = {"basearch", "stream", "type"}
#define METRIC(variable, metric_type, metric_name, text, ...)                                      \
    static Metric variable = {.type = metric_type, .name = metric_name, .help = text, __VA_ARGS__}

METRIC(requests, METRIC_COUNTER, FCOS("pe_v1_graph_incoming_requests_total"),
       "Requests for a Fedora CoreOS graph.");
METRIC(unique_ids, METRIC_COUNTER, FCOS("pe_v1_graph_unique_uuids_total"),
       "Distinct values of node_uuid since the start, as a Bloom filter estimates them.");
METRIC(warinesses, METRIC_HISTOGRAM, FCOS("pe_v1_graph_rollout_wariness"),
       "The wariness of the clients that were answered.",
       .bounds = {0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1});
METRIC(graph_requests, METRIC_COUNTER, FCOS("gb_cache_graph_requests_total"),
       "Requests that were answered with this graph.", GRAPH_LABELS);
METRIC(edges, METRIC_GAUGE, FCOS("gb_scraper_graph_final_edges"),
       "Edges of this graph, before throttling.", GRAPH_LABELS);
METRIC(releases, METRIC_GAUGE, FCOS("gb_scraper_graph_final_releases"), "Releases in this graph.",
       GRAPH_LABELS);
METRIC(refreshed, METRIC_GAUGE, FCOS("gb_scraper_graph_last_refresh_timestamp"),
       "When this graph was last found to be current, in seconds since 1970.", GRAPH_LABELS);
METRIC(unknown_clients, METRIC_COUNTER, "convoy_graph_unknown_client_requests_total",
       "Requests whose os_checksum is not in this graph.", GRAPH_LABELS);
METRIC(openshift_requests, METRIC_COUNTER, "convoy_graph_openshift_requests_total",
       "Requests for an OpenShift graph.");
METRIC(refusals, METRIC_GAUGE, "convoy_graph_stream_refused",
       "1 while the stream's newest files are refused.", .labels = {"stream"});
METRIC(serials, METRIC_GAUGE, "convoy_graph_stream_serial", "The serial that is being served.",
       .labels = {"stream"});

/* A Bloom filter that sets an id's four bits in one word, so a request touches one cache line. It
 * misses about 1 in 800 of the first million ids. */
static uint64_t seen_ids[2 * MIB / sizeof(uint64_t)];

static struct {
    Series *requests, *unique_ids, *warinesses, *openshift_requests;
} hot;

void graph_metrics_start(bool has_streams, bool has_openshift)
{
    if (has_streams) {
        hot.requests = SERIES(requests, NULL);
        hot.unique_ids = SERIES(unique_ids, NULL);
        hot.warinesses = SERIES(warinesses, NULL);
    }
    if (has_openshift)
        hot.openshift_requests = SERIES(openshift_requests, NULL);
}

static Series *series_of_graph(Metric *metric, const Graph *graph, const char *stream)
{
    return SERIES(*metric, graph->basearch, stream, graph->oci ? "oci" : "checksum");
}

static void collect_stream(const ServedStream *served)
{
    const Stream *stream = served->stream;
    SERIES(serials, stream->name)->value = (double)stream->policy.serial;
    for (size_t i = stream_first_served(stream); i < stream->graph_count; i++) {
        const Graph *graph = &stream->graphs[i];
        series_of_graph(&edges, graph, stream->name)->value = (double)graph->edge_count;
        series_of_graph(&releases, graph, stream->name)->value = (double)graph->node_count;
        series_of_graph(&refreshed, graph, stream->name)->value = (double)served->refreshed;
    }
}

void graph_metrics_collect(void *context)
{
    const GraphSite *site = context;
    usage_collect(NULL);
    Metric *const gauges[] = {&edges, &releases, &refreshed, &serials, &refusals};
    for (size_t i = 0; i < COUNT(gauges); i++)
        metric_clear(gauges[i]);
    MAP_EACH (&site->streams, entry)
        collect_stream(entry->value);
    MAP_EACH (&site->folder.loaded, entry) {
        const LoadedStream *loaded = entry->value;
        if (loaded->refused || map_get(&site->streams, entry->key))
            SERIES(refusals, entry->key)->value = loaded->refused;
    }
}

void graph_metrics_attach(GraphView *view, const char *stream)
{
    view->requests = series_of_graph(&graph_requests, view->graph, stream);
    view->unknown_clients = series_of_graph(&unknown_clients, view->graph, stream);
}

void graph_metrics_count_request(void)
{
    hot.requests->value++;
}

void graph_metrics_count_openshift_request(void)
{
    hot.openshift_requests->value++;
}

void graph_metrics_count_client(const char *id, size_t len, double wariness)
{
    series_observe(hot.warinesses, wariness);
    if (!len)
        return;
    uint64_t hash = wariness_hash(id, len), bits = 0;
    for (int i = 0; i < 4; i++, hash >>= 6)
        bits |= (uint64_t)1 << (hash & 63);
    uint64_t *word = &seen_ids[hash % COUNT(seen_ids)];
    hot.unique_ids->value += (*word & bits) != bits;
    *word |= bits;
}
