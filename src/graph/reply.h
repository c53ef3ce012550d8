/* The graph that a client gets, and the few forms that it can take in one second. */
#pragma once

#include "graph/model/graph.h"

/* {"nodes", "edges"}, in Fedora CoreOS's dialect. */
json_t *graph_reply(const Graph *graph, double wariness, Epoch now) NEVER_NULL;

/* The levels of one second cut wariness into bands, whose clients all get the same reply. Zero is
 * empty. */
typedef struct {
    Epoch now;
    double *levels; /* of each valve */
    size_t valve_count;
    double *tops; /* the greatest wariness of each band, rising; the last is 1 */
    size_t band_count;
} GraphBands;

/* Replaces what bands held. */
void graph_bands_at(const Graph *graph, Epoch now, GraphBands *bands);
/* Below band_count. Its reply is graph_reply(graph, bands->tops[band], bands->now). */
size_t graph_band_of(const GraphBands *bands, double wariness);
/* Appends text that names the band's open edges: within one Graph, equal keys mean equal replies,
 * at any time. */
void graph_band_key(const GraphBands *bands, size_t band, Buf *out);
void graph_bands_free(GraphBands *bands);
