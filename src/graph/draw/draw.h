/* Pictures of a graph and of a forecast. */
#pragma once

#include "graph/model/forecast.h"

/* Shown beside a release, such as the clusters that run it. A release may have several. */
typedef struct {
    const char *version;
    const char *label;
    size_t count; /* goes before the label, unless it is 0 */
    bool alarming;
} GraphMark;

typedef struct {
    const char *title;
    double wariness;
    Epoch now;
    const GraphMark *marks;
    size_t mark_count;
} GraphView;

/* A row for each release, newest first, and a line into each target with a dot at every release
 * that it may be reached from. Edges that the client does not get are hollow. */
void draw_graph_svg(const Graph *graph, const GraphView *view, Buf *out);
/* For Graphviz: only the edges that the client gets. */
void draw_graph_dot(const Graph *graph, const GraphView *view, Buf *out);
/* The rollout curves above the share of each version. */
void draw_forecast_svg(const Forecast *forecast, const char *title, Buf *out);
