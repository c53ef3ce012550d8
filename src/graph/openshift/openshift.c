#include "graph/openshift/parts.h"

#define NOT_SERVED UINT32_MAX
#define LOWER_AND_DIGITS "abcdefghijklmnopqrstuvwxyz0123456789"

void openshift_free(OpenShiftGraph *graph)
{
    if (!graph)
        return;
    for (size_t i = 0; i < graph->image_count; i++) {
        Image *image = &graph->images[i];
        free(image->version);
        free(image->arches);
        free(image->channels);
        free(image->members);
        json_decref(image->node);
    }
    for (size_t i = 0; i < graph->warning_count; i++) {
        free(graph->warnings[i].file);
        free(graph->warnings[i].message);
    }
    free(graph->images);
    free(graph->edges);
    free(graph->risk_sets);
    free(graph->warnings);
    strlist_free(&graph->risks);
    strlist_free(&graph->channels);
    strlist_free(&graph->arches);
    free(graph);
}

bool openshift_is_channel_name(const char *text)
{
    return !str_empty(text) && !text[strspn(text, LOWER_AND_DIGITS ".-")];
}

bool openshift_is_arch_name(const char *text)
{
    return !str_empty(text) && !text[strspn(text, LOWER_AND_DIGITS)];
}

const StrList *openshift_channels(const OpenShiftGraph *graph)
{
    return &graph->channels;
}

const StrList *openshift_arches(const OpenShiftGraph *graph)
{
    return &graph->arches;
}

const OpenShiftWarning *openshift_warnings(const OpenShiftGraph *graph, size_t *count)
{
    *count = graph->warning_count;
    return graph->warnings;
}

void comma_list_split(const char *list, StrList *out)
{
    AUTO_FREE char *copy = xstrdup(list);
    for (char *rest = copy; rest;) {
        const char *word = str_trim(strsep(&rest, ","));
        if (*word)
            strlist_add(out, word);
    }
}

bool comma_list_has(const char *list, const char *word)
{
    if (!list || !str_contains(list, word))
        return false;
    AUTO_STRLIST StrList words = {0};
    comma_list_split(list, &words);
    return strlist_has(&words, word);
}

bool edge_is_served(const OpenShiftGraph *graph, const ImageEdge *edge)
{
    return (edge->risks || !edge->blocked) && graph->images[edge->from].members &&
           graph->images[edge->to].members;
}

OpenShiftCounts openshift_counts(const OpenShiftGraph *graph)
{
    OpenShiftCounts counts = {0};
    for (size_t i = 0; i < graph->image_count; i++)
        counts.nodes += graph->images[i].members != NULL;
    for (size_t i = 0; i < graph->edge_count; i++)
        if (edge_is_served(graph, &graph->edges[i]))
            ++*(graph->edges[i].risks ? &counts.conditional_edges : &counts.edges);
    return counts;
}

/* A served version is SemVer, so it needs no escapes. */
static void write_version(const Image *image, const char *arch, Buf *out)
{
    const char *build = strchrnul(image->version, '+');
    buf_addf(out, "\"%.*s", (int)(build - image->version), image->version);
    AUTO_FREE char *parts = *build ? xstrdup(build + 1) : NULL;
    for (char *rest = parts, separator = '+'; rest;) {
        const char *part = strsep(&rest, ".");
        if (str_eq(part, arch))
            continue;
        buf_addf(out, "%c%s", separator, part);
        separator = '.';
    }
    buf_adds(out, "\"");
}

static int by_risks(const void *left, const void *right)
{
    const ImageEdge *a = *(const ImageEdge *const *)left, *b = *(const ImageEdge *const *)right;
    if (a->risks != b->risks)
        return a->risks < b->risks ? -1 : 1;
    return (a > b) - (a < b);
}

static void write_risks(const OpenShiftGraph *graph, uint32_t position, Buf *out)
{
    const RiskSet *set = &graph->risk_sets[position - 1];
    if (set->rest) {
        write_risks(graph, set->rest, out);
        buf_adds(out, ",");
    }
    buf_adds(out, set->risk);
}

static void write_groups(const OpenShiftGraph *graph, const ImageEdge **edges, size_t count,
                         const char *arch, Buf *out)
{
    if (count > 0)
        qsort(edges, count, sizeof(ImageEdge *), by_risks);
    for (size_t i = 0; i < count; i++) {
        bool opens = i == 0 || edges[i - 1]->risks != edges[i]->risks;
        buf_addf(out, "%s%s{\"from\":", i ? "," : "", opens ? "{\"edges\":[" : "");
        write_version(&graph->images[edges[i]->from], arch, out);
        buf_adds(out, ",\"to\":");
        write_version(&graph->images[edges[i]->to], arch, out);
        buf_adds(out, "}");
        if (i + 1 < count && edges[i + 1]->risks == edges[i]->risks)
            continue;
        buf_adds(out, "],\"risks\":[");
        write_risks(graph, edges[i]->risks, out);
        buf_adds(out, "]}");
    }
}

OpenShiftCounts openshift_reply(const OpenShiftGraph *graph, const char *channel, const char *arch,
                                Buf *out)
{
    OpenShiftCounts counts = {0};
    AUTO_FREE uint32_t *indexes = xcalloc(graph->image_count + 1, sizeof *indexes);
    buf_adds(out, "{\"version\":1,\"nodes\":[");
    for (size_t i = 0; i < graph->image_count; i++) {
        const Image *image = &graph->images[i];
        indexes[i] = NOT_SERVED;
        if (!comma_list_has(image->arches, arch) || !comma_list_has(image->channels, channel))
            continue;
        buf_addf(out, "%s{\"version\":", counts.nodes ? "," : "");
        write_version(image, arch, out);
        buf_addf(out, ",%s}", image->members);
        indexes[i] = (uint32_t)counts.nodes++;
    }
    buf_adds(out, "],\"edges\":[");
    AUTO_FREE const ImageEdge **conditional = NULL;
    for (size_t i = 0; i < graph->edge_count; i++) {
        const ImageEdge *edge = &graph->edges[i];
        if (indexes[edge->from] == NOT_SERVED || indexes[edge->to] == NOT_SERVED)
            continue;
        if (edge->risks)
            *ARRAY_PUSH(conditional, counts.conditional_edges) = edge;
        else if (!edge->blocked)
            buf_addf(out, "%s[%u,%u]", counts.edges++ ? "," : "", indexes[edge->from],
                     indexes[edge->to]);
    }
    buf_adds(out, "],\"conditionalEdges\":[");
    write_groups(graph, conditional, counts.conditional_edges, arch, out);
    buf_adds(out, "]}");
    return counts;
}
