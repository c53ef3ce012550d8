/* The edges that a release's metadata adds and removes. */
#include "graph/openshift/parts.h"

/* The edge between owner and a version that it lists, which is of owner's architecture. */
static bool listed_edge(const Builder *builder, const Image *owner, const char *version,
                        bool incoming, ImageEdge *out)
{
    AUTO_FREE char *full =
        xasprintf("%s%s", version, strchr(version, '+') ? "" : strchrnul(owner->version, '+'));
    const Image *other = map_get(&builder->by_version, full), *images = builder->graph->images;
    if (!other)
        return false;
    out->from = (uint32_t)((incoming ? other : owner) - images);
    out->to = (uint32_t)((incoming ? owner : other) - images);
    return true;
}

static int by_ends(const void *left, const void *right)
{
    const ImageEdge *a = left, *b = right;
    if (a->to != b->to)
        return a->to < b->to ? -1 : 1;
    return (a->from > b->from) - (a->from < b->from);
}

static void add_listed(const Builder *builder, const Image *image, const char *key, bool incoming)
{
    OpenShiftGraph *graph = builder->graph;
    AUTO_STRLIST StrList versions = {0};
    comma_list_split(image_metadata(image, key), &versions);
    for (size_t i = 0; i < versions.count; i++) {
        ImageEdge edge = {.added = true};
        if (listed_edge(builder, image, versions.items[i], incoming, &edge))
            *ARRAY_PUSH(graph->edges, graph->edge_count) = edge;
    }
}

/* Sorts, and drops repeated edges and those of removed releases. */
static void index_edges(OpenShiftGraph *graph)
{
    if (graph->edge_count > 0)
        qsort(graph->edges, graph->edge_count, sizeof *graph->edges, by_ends);
    size_t kept = 0;
    for (size_t i = 0; i < graph->edge_count; i++) {
        ImageEdge edge = graph->edges[i];
        Image *target = &graph->images[edge.to];
        if (target->removed || graph->images[edge.from].removed)
            continue;
        if (kept > 0 && by_ends(&edge, &graph->edges[kept - 1]) == 0) {
            graph->edges[kept - 1].added &= edge.added;
            continue;
        }
        if (target->in_count++ == 0)
            target->first_in = kept;
        graph->edges[kept++] = edge;
    }
    graph->edge_count = kept;
}

/* path holds the edges that were followed, backwards; the last one closes the cycle. */
static bool fail_on_cycle(const Builder *builder, const size_t *path, size_t depth, Origin origin)
{
    const OpenShiftGraph *graph = builder->graph;
    uint32_t first = graph->edges[path[depth - 1]].from;
    AUTO_BUF Buf text = {0};
    buf_adds(&text, graph->images[first].version);
    while (depth-- > 0) {
        const ImageEdge *edge = &graph->edges[path[depth]];
        const Image *from = &graph->images[edge->from], *to = &graph->images[edge->to];
        buf_addf(&text, " -> %s", to->version);
        if (edge->added)
            origin = (image_metadata(to, OPENSHIFT_KEY("previous.add")) ? to : from)->origin;
        if (edge->to == first)
            break;
    }
    return openshift_fail(builder, origin, "the edges form a cycle: %s", text.data);
}

/* Depth first without recursion, since a chain of releases can be longer than a task's stack. */
static bool check_acyclic(const Builder *builder, const char *raw_name)
{
    enum { UNSEEN, ON_PATH, DONE };
    const OpenShiftGraph *graph = builder->graph;
    AUTO_FREE char *states = xcalloc(graph->image_count + 1, 1);
    AUTO_FREE size_t *followed = xcalloc(graph->image_count + 1, sizeof *followed);
    AUTO_FREE size_t *path = xcalloc(graph->image_count + 1, sizeof *path);
    for (size_t root = 0; root < graph->image_count; root++) {
        for (size_t depth = 0; states[root] != DONE;) {
            size_t at = depth ? graph->edges[path[depth - 1]].from : root;
            const Image *image = &graph->images[at];
            if (followed[at] == image->in_count) {
                states[at] = DONE;
                depth -= depth > 0;
                continue;
            }
            states[at] = ON_PATH;
            path[depth] = image->first_in + followed[at]++;
            char source = states[graph->edges[path[depth]].from];
            if (source == ON_PATH)
                return fail_on_cycle(builder, path, depth + 1,
                                     image->origin.file == raw_name ? image->origin
                                                                    : (Origin){raw_name, 1});
            depth += source == UNSEEN;
        }
    }
    return true;
}

bool openshift_add_edges(Builder *builder, const char *raw_name)
{
    OpenShiftGraph *graph = builder->graph;
    for (Image *image = graph->images; image < graph->images + graph->image_count; image++) {
        image->removed =
            comma_list_has(image_metadata(image, OPENSHIFT_KEY("release.remove")), "true");
        add_listed(builder, image, OPENSHIFT_KEY("previous.add"), true);
        add_listed(builder, image, OPENSHIFT_KEY("next.add"), false);
    }
    index_edges(graph);
    return check_acyclic(builder, raw_name);
}

static void remove_listed(const Builder *builder, const Image *image, const char *key,
                          bool incoming)
{
    const OpenShiftGraph *graph = builder->graph;
    AUTO_STRLIST StrList versions = {0};
    comma_list_split(image_metadata(image, key), &versions);
    if (incoming && strlist_has(&versions, "*"))
        for (size_t i = 0; i < image->in_count; i++)
            graph->edges[image->first_in + i].blocked = true;
    for (size_t i = 0; i < versions.count && graph->edge_count > 0; i++) {
        ImageEdge wanted;
        if (!listed_edge(builder, image, versions.items[i], incoming, &wanted))
            continue;
        ImageEdge *edge = bsearch(&wanted, graph->edges, graph->edge_count, sizeof wanted, by_ends);
        if (edge)
            edge->blocked = true;
    }
}

static bool remove_matching(const Builder *builder, const Image *image)
{
    const OpenShiftGraph *graph = builder->graph;
    const char *pattern = image_metadata(image, OPENSHIFT_KEY("previous.remove_regex"));
    if (!pattern)
        return true;
    AUTO_REGEX Regex *regex = openshift_pattern_compile(pattern, builder->err);
    bool ok = regex != NULL, matched = false;
    for (size_t i = 0; ok && i < image->in_count; i++) {
        ImageEdge *edge = &graph->edges[image->first_in + i];
        const char *version = graph->images[edge->from].version;
        bool found;
        ok = regex_match(regex, version, strlen(version), &found, builder->err);
        if (found)
            matched = edge->blocked = true;
    }
    if (!ok)
        return openshift_fail(builder, image->origin, "%s: previous.remove_regex: %s",
                              image->version, builder->err->text);
    if (!matched)
        openshift_warn(builder, "pattern-matches-nothing", image->origin,
                       "previous.remove_regex: %s matches no edge into %s", pattern,
                       image->version);
    return true;
}

bool openshift_remove_edges(Builder *builder)
{
    const OpenShiftGraph *graph = builder->graph;
    for (const Image *image = graph->images; image < graph->images + graph->image_count; image++) {
        if (image->removed)
            continue;
        remove_listed(builder, image, OPENSHIFT_KEY("previous.remove"), true);
        remove_listed(builder, image, OPENSHIFT_KEY("next.remove"), false);
        if (!remove_matching(builder, image))
            return false;
        if (image_metadata(image, OPENSHIFT_KEY("next.remove_regex")))
            openshift_warn(builder, "unknown-key", image->origin,
                           "%s: next.remove_regex has no effect", image->version);
    }
    return true;
}
