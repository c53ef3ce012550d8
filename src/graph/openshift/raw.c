/* The raw graph. As one tree it would take many times its size in memory, so each node and edge is
 * parsed by itself. */
#include "base/unicode.h"
#include "graph/model/outline.h"
#include "graph/openshift/parts.h"

enum { LONGEST_VERSION = 256 };

typedef struct {
    Builder *builder;
    const char *file, *text;
} Raw;

static Origin origin_of(const Raw *raw, const Outline *value)
{
    return (Origin){raw->file, value->line};
}

static json_t *parse_piece(const Raw *raw, const Outline *piece)
{
    json_error_t error;
    json_t *value = json_loadb(raw->text + piece->start, piece->end - piece->start,
                               JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &error);
    if (!value)
        openshift_fail(raw->builder, (Origin){raw->file, piece->line + MAX(error.line, 1) - 1},
                       "invalid JSON: %s", error.text);
    return value;
}

static const char *node_fault(json_t *node)
{
    const char *version = json_str(node, "version"), *key;
    if (str_empty(version) || strlen(version) > LONGEST_VERSION)
        return "version: not a string of 1 to 256 bytes";
    json_t *payload = json_at(node, "payload"), *metadata = json_at(node, "metadata"), *value;
    if (payload && str_empty(json_string_value(payload)))
        return "payload: empty or not a string";
    if (metadata && !json_is_null(metadata) && !json_is_object(metadata))
        return "metadata: not a mapping";
    if (json_object_size(metadata) > 0 && !payload)
        return "payload: missing";
    json_object_foreach (metadata, key, value)
        if (!json_is_string(value))
            return "metadata: holds a value that is not a string";
    return NULL;
}

static bool read_node(const Raw *raw, const Outline *piece, Image *image)
{
    Builder *builder = raw->builder;
    image->origin = origin_of(raw, piece);
    AUTO_JSON json_t *node = parse_piece(raw, piece);
    if (!node)
        return false;
    const char *fault = node_fault(node);
    if (fault)
        return openshift_fail(builder, image->origin, "nodes: %s", fault);
    image->version = xstrdup(json_str(node, "version"));
    const Image *earlier = map_put(&builder->by_version, image->version, image);
    if (earlier)
        return openshift_fail(builder, image->origin, "nodes: version %s is also on line %d",
                              image->version, earlier->origin.line);
    AUTO_FREE char *base = xstrndup(image->version, strcspn(image->version, "+"));
    image->twin = map_put(&builder->by_base, base, image);
    if (json_at(node, "payload"))
        image->node = json_pack("{sOsO}", "payload", json_at(node, "payload"), "metadata",
                                json_ensure(node, "metadata"));
    return true;
}

static bool read_edge(const Raw *raw, const Outline *piece)
{
    OpenShiftGraph *graph = raw->builder->graph;
    AUTO_JSON json_t *pair = parse_piece(raw, piece);
    if (!pair)
        return false;
    json_int_t from, to, count = (json_int_t)graph->image_count;
    if (json_unpack(pair, "[II!]", &from, &to) != 0)
        return openshift_fail(raw->builder, origin_of(raw, piece), "edges: not two whole numbers");
    if (from < 0 || to < 0 || from >= count || to >= count)
        return openshift_fail(raw->builder, origin_of(raw, piece),
                              "edges: [%lld, %lld] is outside the %lld nodes", from, to, count);
    *ARRAY_PUSH(graph->edges, graph->edge_count) =
        (ImageEdge){.from = (uint32_t)from, .to = (uint32_t)to};
    return true;
}

static const Outline *list_named(const Raw *raw, const Outline *top, const char *key)
{
    const Outline *list = outline_get(top, raw->text, key);
    if (list && list->kind == OUTLINE_LIST)
        return list;
    openshift_fail(raw->builder, origin_of(raw, list ? list : top), "%s: %s", key,
                   list ? "not a list" : "missing");
    return NULL;
}

/* The outline takes YAML too, in which a comment of the // kind would become part of a key. */
static bool is_one_object(const Raw *raw, const Outline *top, size_t len)
{
    if (top->kind != OUTLINE_MAPPING || !top->flow)
        return openshift_fail(raw->builder, origin_of(raw, top), "not a JSON object");
    for (size_t i = 0; i < top->count; i += 2)
        if (raw->text[top->items[i].start] != '"')
            return openshift_fail(raw->builder, origin_of(raw, &top->items[i]),
                                  "invalid JSON: a key in double quotes is expected");
    for (size_t i = top->end; i < len; i++)
        if (!raw->text[i] || !strchr(" \t\r\n", raw->text[i]))
            return openshift_fail(raw->builder, origin_of(raw, top),
                                  "invalid JSON: more text follows the value that begins here");
    return true;
}

bool openshift_read_raw(Builder *builder, const OpenShiftFile *file)
{
    AUTO_BUF Buf storage = {0};
    Utf8Text decoded = utf8_from_file(buf_text(&file->bytes), file->bytes.len, &storage);
    Raw raw = {builder, file->name, decoded.text};
    AUTO_OUTLINE Outline top = {0};
    if (!outline_read(raw.file, raw.text, decoded.len, 2, &top, builder->err) ||
        !is_one_object(&raw, &top, decoded.len))
        return false;
    const Outline *nodes = list_named(&raw, &top, "nodes");
    const Outline *edges = nodes ? list_named(&raw, &top, "edges") : NULL;
    if (!edges)
        return false;
    const Outline *conditional = outline_get(&top, raw.text, "conditionalEdges");
    if (conditional && conditional->count > 0)
        return openshift_fail(builder, origin_of(&raw, conditional),
                              "conditionalEdges: a raw graph has none; is this a served one?");
    if (nodes->count > OPENSHIFT_MAX_RELEASES)
        return openshift_fail(builder, origin_of(&raw, nodes), "nodes: more than %d",
                              OPENSHIFT_MAX_RELEASES);
    OpenShiftGraph *graph = builder->graph;
    graph->images = xcalloc(nodes->count + 1, sizeof *graph->images);
    for (size_t i = 0; i < nodes->count; i++)
        if (!read_node(&raw, &nodes->items[i], &graph->images[graph->image_count++]))
            return false;
    for (size_t i = 0; i < edges->count; i++)
        if (!read_edge(&raw, &edges->items[i]))
            return false;
    return true;
}
