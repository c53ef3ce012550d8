/* Warnings about the finished graph. */
#include "graph/model/graph.h"
#include "graph/openshift/parts.h"

static int compare(const Image *a, const Image *b)
{
    return graph_version_compare(a->version, b->version);
}

static void lint_edges_into(const Builder *builder, const Image *target)
{
    const OpenShiftGraph *graph = builder->graph;
    const Image *lowered = NULL, *reopened = NULL;
    for (size_t i = 0; i < target->in_count; i++) {
        const ImageEdge *edge = &graph->edges[target->first_in + i];
        const Image *source = &graph->images[edge->from];
        if (!edge_is_served(graph, edge))
            continue;
        lowered = compare(source, target) > 0 ? source : lowered;
        reopened = edge->blocked ? source : reopened;
    }
    if (lowered)
        openshift_warn(builder, "downgrade", target->origin, "%s -> %s lowers the version",
                       lowered->version, target->version);
    if (reopened)
        openshift_warn(builder, "block-overridden", target->origin,
                       "%s -> %s is blocked, but it also has a risk, so it is served as a "
                       "conditional edge",
                       reopened->version, target->version);
}

static void lint_channel(const Builder *builder, const char *name, Origin origin)
{
    const OpenShiftGraph *graph = builder->graph;
    AUTO_FREE bool *member = xcalloc(graph->image_count + 1, sizeof *member);
    AUTO_FREE bool *leads_on = xcalloc(graph->image_count + 1, sizeof *leads_on);
    AUTO_MAP Map newest = {0};
    for (size_t i = 0; i < graph->image_count; i++) {
        Image *image = &graph->images[i];
        member[i] = image->arches && comma_list_has(image->channels, name);
        const Image *rival = member[i] ? map_get(&newest, image->arches) : NULL;
        if (member[i] && (!rival || compare(image, rival) > 0))
            map_put(&newest, image->arches, image);
    }
    for (size_t i = 0; i < graph->edge_count; i++)
        if (member[graph->edges[i].to] && edge_is_served(graph, &graph->edges[i]))
            leads_on[graph->edges[i].from] = true;
    AUTO_BUF Buf stranded = {0};
    for (size_t i = 0; i < graph->image_count; i++) {
        const Image *image = &graph->images[i];
        if (member[i] && !leads_on[i] && compare(image, map_get(&newest, image->arches)) < 0)
            buf_addf(&stranded, "%s%s", stranded.len ? ", " : "", image->version);
    }
    if (stranded.len)
        openshift_warn(builder, "stranded", origin, "no edge of %s leads on from %s", name,
                       stranded.data);
}

void openshift_lint(const Builder *builder)
{
    const OpenShiftGraph *graph = builder->graph;
    for (size_t i = 0; i < graph->image_count; i++)
        lint_edges_into(builder, &graph->images[i]);
    for (size_t i = 0; i < graph->channels.count; i++) {
        const Origin *origin = map_get(&builder->channels, graph->channels.items[i]);
        if (origin)
            lint_channel(builder, graph->channels.items[i], *origin);
    }
}
