#include "web/graph/site.h"

#include "base/log.h"
#include "web/graph/metrics.h"

#define REPLIES_LIMIT (64 * MIB)
/* A stream is named as its folder is, so no key of a stream starts like this. */
#define OPENSHIFT_KEYS "/"

void graph_site_init(GraphSite *site, bool has_streams, const char *openshift_prefix)
{
    *site = (GraphSite){.has_streams = has_streams,
                        .has_openshift = openshift_prefix != NULL,
                        .openshift_prefix = openshift_prefix,
                        .collector = {.collect = graph_metrics_collect, .context = site}};
    graph_replies_init(&site->replies, REPLIES_LIMIT);
    graph_metrics_start(site->has_streams, site->has_openshift);
    metrics_add_collector(&site->collector);
}

static void forget_keys(GraphView *view)
{
    for (size_t i = 0; view->keys && i < view->bands.band_count; i++)
        free(view->keys[i]);
    free(TAKE(view->keys));
}

static void retire(GraphSite *site, ServedStream *served)
{
    for (size_t i = 0; i < served->stream->graph_count; i++) {
        GraphView *view = &served->views[i];
        if (!view->graph)
            continue;
        graph_replies_drop(&site->replies, view->key_prefix);
        forget_keys(view);
        graph_bands_free(&view->bands);
        map_free(&view->payloads);
        map_free(&view->reported);
        free(view->key_prefix);
    }
    map_remove(&site->streams, served->stream->name);
    stream_release(&served->stream);
    free(served->views);
    free(served);
}

void graph_site_free(GraphSite *site)
{
    metrics_remove_collector(&site->collector);
    MAP_EACH (&site->streams, entry)
        retire(site, entry->value);
    map_free(&site->streams);
    graph_replies_drop(&site->replies, "");
    graph_folder_free(&site->folder);
    openshift_free(site->openshift);
}

static void begin_serving(GraphSite *site, Stream *stream)
{
    ServedStream *served = NEW(ServedStream);
    served->stream = stream_hold(stream);
    served->views = xcalloc(stream->graph_count, sizeof *served->views);
    map_put(&site->streams, stream->name, served);
    log_info("serving stream %s: serial %lld, %zu release%s", stream->name,
             (long long)stream->policy.serial, stream->release_count,
             str_plural(stream->release_count));
}

void graph_site_take_streams(GraphSite *site)
{
    MAP_EACH (&site->streams, entry) {
        ServedStream *served = entry->value;
        const Stream *now = graph_folder_find(&site->folder, entry->key);
        if (!now)
            log_info("stream %s is gone", entry->key);
        if (now != served->stream)
            retire(site, served);
    }
    for (size_t i = 0; i < site->folder.count; i++)
        if (!map_get(&site->streams, site->folder.streams[i]->name))
            begin_serving(site, site->folder.streams[i]);
}

void graph_site_take_openshift(GraphSite *site, OpenShiftGraph *graph)
{
    graph_replies_drop(&site->replies, OPENSHIFT_KEYS);
    openshift_free(site->openshift);
    site->openshift = graph;
    OpenShiftCounts counts = openshift_counts(graph);
    log_info("serving the OpenShift graph: %zu releases, %zu edges, %zu conditional edges",
             counts.nodes, counts.edges, counts.conditional_edges);
}

const char *graph_site_why_not_ready(void *context)
{
    const GraphSite *site = context;
    if (site->has_streams && !site->streams.count)
        return "no stream has been loaded";
    return site->has_openshift && !site->openshift ? "the OpenShift graph has not been loaded"
                                                   : NULL;
}

GraphView *graph_site_view(ServedStream *served, const char *basearch, bool oci)
{
    const Graph *graph = stream_graph(served->stream, basearch, oci);
    if (!graph)
        return NULL;
    size_t index = (size_t)(graph - served->stream->graphs);
    GraphView *view = &served->views[index];
    if (view->graph)
        return view;
    view->graph = graph;
    view->key_prefix = xasprintf("%s/%zu/", served->stream->name, index);
    for (size_t i = 0; i < graph->node_count; i++)
        map_put(&view->payloads, str_or(graph->nodes[i].payload, ""), view);
    for (size_t i = 0; i < graph->alias_count; i++)
        map_put(&view->payloads, graph->aliases[i].payload, view);
    graph_metrics_attach(view, served->stream->name);
    return view;
}

static const char *key_of_band(GraphView *view, size_t band)
{
    if (!view->keys[band]) {
        Buf key = {0};
        buf_adds(&key, view->key_prefix);
        graph_band_key(&view->bands, band, &key);
        view->keys[band] = buf_take(&key);
    }
    return view->keys[band];
}

GraphReply *graph_site_reply(GraphSite *site, GraphView *view, double wariness, Epoch now)
{
    if (!view->keys || view->bands.now != now) {
        forget_keys(view);
        graph_bands_at(view->graph, now, &view->bands);
        view->keys = xcalloc(view->bands.band_count, sizeof *view->keys);
    }
    size_t band = graph_band_of(&view->bands, wariness);
    const char *key = key_of_band(view, band);
    GraphReply *reply = graph_replies_find(&site->replies, key);
    if (reply)
        return reply;
    AUTO_JSON json_t *graph = graph_reply(view->graph, view->bands.tops[band], now);
    Buf body = {0};
    json_write(graph, &body);
    return graph_replies_add(&site->replies, key, &body);
}

GraphReply *graph_site_openshift_reply(GraphSite *site, const char *channel, const char *arch)
{
    /* All names that the graph lacks share the empty reply, so strangers cannot fill the cache. */
    bool known = strlist_has(openshift_channels(site->openshift), channel) &&
                 strlist_has(openshift_arches(site->openshift), arch);
    AUTO_FREE char *key =
        xasprintf(OPENSHIFT_KEYS "%s/%s", known ? channel : "", known ? arch : "");
    GraphReply *reply = graph_replies_find(&site->replies, key);
    if (reply)
        return reply;
    Buf body = {0};
    openshift_reply(site->openshift, channel, arch, &body);
    return graph_replies_add(&site->replies, key, &body);
}
