/* What the graph server serves at one moment. Requests read it, and reloads replace parts of it
 * between two requests. */
#pragma once

#include "base/metrics.h"
#include "graph/openshift/openshift.h"
#include "graph/reply.h"
#include "source/graph/folder.h"
#include "web/graph/replies.h"

/* One graph of a stream, with what its requests have in common. */
typedef struct {
    const Graph *graph; /* NULL until the first request */
    char *key_prefix;
    GraphBands bands;
    char **keys; /* of each band's reply, in this second; NULL until it is asked for */
    Map payloads;
    Map reported; /* the unknown payloads that have been logged */
    Series *requests, *unknown_clients;
} GraphView;

typedef struct {
    Stream *stream;
    GraphView *views; /* one for each of stream->graphs */
    Epoch refreshed;  /* when it was last found to be what the source holds */
} ServedStream;

typedef struct {
    bool has_streams, has_openshift; /* which dialects it was asked to serve */
    const char *openshift_prefix;
    GraphFolder folder;
    Map streams;               /* ServedStream by name */
    OpenShiftGraph *openshift; /* NULL before the first load */
    GraphReplies replies;
    Collector collector;
} GraphSite;

void graph_site_init(GraphSite *site, bool has_streams, const char *openshift_prefix);
void graph_site_free(GraphSite *site);
/* Call it after each load of site->folder, before any wait. */
void graph_site_take_streams(GraphSite *site);
/* Takes the graph. */
void graph_site_take_openshift(GraphSite *site, OpenShiftGraph *graph);
/* NULL once each dialect has something to serve. For Probes, with the site as context. */
const char *graph_site_why_not_ready(void *context);

/* NULL if the stream lacks that architecture. */
GraphView *graph_site_view(ServedStream *served, const char *basearch, bool oci);
GraphReply *graph_site_reply(GraphSite *site, GraphView *view, double wariness, Epoch now);
GraphReply *graph_site_openshift_reply(GraphSite *site, const char *channel, const char *arch);

/* A ServerHandler for the Cincinnati protocol, whose context is a GraphSite. */
void graph_route(void *site, const ServerRequest *request, ServerReply *reply);
