/* The graph server's metrics. Those named fcos_cincinnati_* are as Fedora CoreOS's own server has
 * them, so that its dashboards work. Label values come from the data, never from a request. */
#pragma once

#include "web/graph/site.h"

/* Shows the counters that have no labels from the start. */
void graph_metrics_start(bool has_streams, bool has_openshift);
/* A Collector's function, whose context is the GraphSite. */
void graph_metrics_collect(void *context);
void graph_metrics_attach(GraphView *view, const char *stream);

void graph_metrics_count_request(void);
void graph_metrics_count_openshift_request(void);
/* id may be empty. */
void graph_metrics_count_client(const char *id, size_t len, double wariness);
