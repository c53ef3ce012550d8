/* Rendering a chart as `helm install` or `helm upgrade` would, and only when its inputs change. */
#pragma once

#include "sync/produce/produce.h"

typedef struct {
    Inventory *inventory;
    Rerender rerender;
    Bundle *out; /* gets the render, the chart's facts and its secrets */
} ChartTarget;

/* A Content.render_in_cluster for a ChartTarget. */
bool chart_produce(void *context, const struct HelmInput *input, Err *err);
/* A Content.ask_cluster for a ChartTarget. */
bool chart_ask_cluster(void *context, Capabilities *out, Err *err);

/* chart_takeover.c. Each gives the last revision that helm deployed under that name, or 0. */
/* From Helm's own records, as far as the account may list them. */
bool helm_recorded_revision(Kube *kube, const char *namespace, const char *name, uint32_t *out,
                            Err *err);
/* From the live copies of a render's objects, for when those records are gone or elsewhere. */
bool helm_evident_revision(const Inventory *inventory, const Render *render, const char *namespace,
                           const char *name, uint32_t *out, Err *err);

/* render_compare.c: no I/O. */
/* Whether fresh has other objects than stored. Where twin (optional), a second render of the same
 * inputs as fresh, differs from that, the chart has made a random value, which does not count. */
bool render_differs(const Render *stored, const Render *fresh, const Render *twin);
