/* libyaml's events to JSON trees. */
#include "base/codec.h"
#include "base/unicode.h"
#include "manifest/yaml/reader.h"
#include "manifest/yaml/scalar.h"
#include "manifest/yaml/syntax.h"

#include <yaml.h>

#define MAX_ALIAS_WEIGHT (32 * MIB)
enum { NODE_WEIGHT = 64 };

typedef struct {
    json_t *value; /* NULL until its node ends */
    char *key;     /* how a scalar is spelled as a key, if it can be one */
    size_t weight;
    int height;
} Anchor;

typedef struct {
    Reader *reader;
    Span span;
    yaml_parser_t yaml;
    yaml_event_t event; /* the current one */
    Map anchor_by_name;
    Anchor **anchors; /* also those whose name was used again */
    size_t anchor_count;
    size_t weight; /* of all nodes so far, with aliases expanded */
    int deepest;   /* within the current node, with aliases expanded */
    bool aliased;
    bool hidden;    /* the text went through dialect_hide */
    bool delivered; /* the caller has seen a document */
    Buf binary;
} Parser;

static json_t *parse_node(Parser *parser, int depth);

static int current_line(const Parser *parser)
{
    return parser->span.line + (int)parser->event.start_mark.line;
}

static bool fail(Parser *parser, const char *problem)
{
    return reader_fail(parser->reader, current_line(parser), "%s", problem);
}

static bool advance(Parser *parser)
{
    yaml_event_t *event = &parser->event;
    yaml_event_delete(event);
    if (!yaml_parser_parse(&parser->yaml, event))
        return yaml_fail_on_syntax(parser->reader, parser->span, &parser->yaml);
    if (parser->hidden && event->type == YAML_SCALAR_EVENT)
        event->data.scalar.length =
            dialect_restore((char *)event->data.scalar.value, event->data.scalar.length,
                            event->data.scalar.style == YAML_DOUBLE_QUOTED_SCALAR_STYLE);
    return true;
}

typedef struct {
    Scalar meaning;
    const char *text;
    size_t len;
} Resolved;

static bool resolve_binary(Parser *parser, Resolved *out)
{
    AUTO_BUF Buf bytes = {0};
    if (strlen(out->text) != out->len || !base64_decode(out->text, &bytes))
        return fail(parser, "a !!binary value is not base64");
    buf_resize(&parser->binary, 0);
    utf8_repair(buf_text(&bytes), bytes.len, &parser->binary);
    out->text = buf_text(&parser->binary);
    out->len = parser->binary.len;
    return true;
}

static bool resolve(Parser *parser, Resolved *out)
{
    const yaml_event_t *event = &parser->event;
    const char *tag = (const char *)event->data.scalar.tag;
    *out = (Resolved){.text = (const char *)event->data.scalar.value,
                      .len = event->data.scalar.length};
    parser->weight += out->len;
    if (!reader_check_text(parser->reader, out->text, out->len, current_line(parser)))
        return false;
    if (!tag) {
        if (event->data.scalar.plain_implicit)
            out->meaning = scalar_resolve(out->text, out->len);
        return true;
    }
    if (str_eq(tag, "tag:yaml.org,2002:binary"))
        return resolve_binary(parser, out);
    return scalar_resolve_tagged(tag, out->text, out->len, &out->meaning) ||
           reader_fail(parser->reader, current_line(parser), "a value does not fit its tag !!%s",
                       strrchr(tag, ':') + 1);
}

static Anchor *define_anchor(Parser *parser, const yaml_char_t *name)
{
    if (!name)
        return NULL;
    Anchor *anchor = NEW(Anchor);
    *ARRAY_PUSH(parser->anchors, parser->anchor_count) = anchor;
    map_put(&parser->anchor_by_name, (const char *)name, anchor);
    return anchor;
}

static void anchor_scalar(Parser *parser, const Resolved *scalar)
{
    Anchor *anchor = define_anchor(parser, parser->event.data.scalar.anchor);
    if (!anchor)
        return;
    anchor->value = scalar_to_json(scalar->meaning, scalar->text, scalar->len);
    anchor->weight = NODE_WEIGHT + scalar->len;
    AUTO_BUF Buf key = {0};
    if (scalar_to_key(scalar->meaning, scalar->text, scalar->len, &key) &&
        strlen(buf_text(&key)) == key.len)
        anchor->key = buf_take(&key);
}

static void forget_anchors(Parser *parser)
{
    for (size_t i = 0; i < parser->anchor_count; i++) {
        json_decref(parser->anchors[i]->value);
        free(parser->anchors[i]->key);
        free(parser->anchors[i]);
    }
    free(TAKE(parser->anchors));
    parser->anchor_count = 0;
    map_free(&parser->anchor_by_name);
}

/* Aliases are only counted here and copied once the document ends, so a bomb costs nothing. */
static const Anchor *follow_alias(Parser *parser, int depth)
{
    const Anchor *anchor =
        map_get(&parser->anchor_by_name, (const char *)parser->event.data.alias.anchor);
    if (!anchor || !anchor->value) {
        /* The name is not shown: it may be an unquoted password. */
        fail(parser, anchor ? "an alias refers to a value that contains it"
                            : "an alias has no anchor; a value that begins with * needs quotes");
        return NULL;
    }
    parser->aliased = true;
    parser->weight += anchor->weight;
    parser->reader->alias_weight += anchor->weight;
    parser->deepest = MAX(parser->deepest, depth + anchor->height);
    if (parser->reader->alias_weight > MAX_ALIAS_WEIGHT) {
        reader_fail(parser->reader, current_line(parser), "aliases expand to more than %zu MiB",
                    MAX_ALIAS_WEIGHT / MIB);
        return NULL;
    }
    return reader_check_depth(parser->reader, parser->deepest, current_line(parser)) ? anchor
                                                                                     : NULL;
}

static json_t *parse_scalar(Parser *parser)
{
    Resolved scalar;
    if (!resolve(parser, &scalar))
        return NULL;
    anchor_scalar(parser, &scalar);
    json_t *value = scalar_to_json(scalar.meaning, scalar.text, scalar.len);
    if (!value)
        fail(parser, "JSON has no infinity or NaN; put the value in quotes");
    return value;
}

static bool parse_key(Parser *parser, Buf *key)
{
    buf_resize(key, 0);
    if (parser->event.type == YAML_SCALAR_EVENT) {
        Resolved scalar;
        if (!resolve(parser, &scalar))
            return false;
        anchor_scalar(parser, &scalar);
        return scalar_to_key(scalar.meaning, scalar.text, scalar.len, key) ||
               fail(parser, "a key is null or too large a number; put it in quotes");
    }
    if (parser->event.type == YAML_ALIAS_EVENT) {
        const Anchor *anchor = follow_alias(parser, 0);
        if (!anchor)
            return false;
        if (anchor->key) {
            buf_adds(key, anchor->key);
            return true;
        }
    }
    return fail(parser, "a key is a mapping or a list; is this an unrendered {{ template }}?");
}

static bool at_merge_key(const Parser *parser)
{
    const yaml_event_t *event = &parser->event;
    return event->type == YAML_SCALAR_EVENT && event->data.scalar.length == 2 &&
           str_eq((const char *)event->data.scalar.value, "<<") &&
           (event->data.scalar.plain_implicit ||
            str_eq((const char *)event->data.scalar.tag, "tag:yaml.org,2002:merge"));
}

/* For kubectl a merge is an assignment where it stands, so it overrides keys above it. New keys
 * are kept apart in merged: a key below may set them again without being a duplicate. */
static bool parse_merge(Parser *parser, int depth, json_t *own, json_t *merged)
{
    int line = current_line(parser);
    AUTO_JSON json_t *value = advance(parser) ? parse_node(parser, depth) : NULL;
    if (!value)
        return false;
    for (size_t i = json_is_array(value) ? json_array_size(value) : 1; i-- > 0;) {
        json_t *source = json_is_array(value) ? json_array_get(value, i) : value;
        if (!json_is_object(source))
            return reader_fail(parser->reader, line, "<< needs a mapping or a list of mappings");
        const char *key;
        json_t *member;
        json_object_foreach (source, key, member)
            json_object_set_nocheck(json_object_get(own, key) ? own : merged, key, member);
    }
    return true;
}

static json_t *parse_mapping(Parser *parser, int depth)
{
    CLEANUP(mapping_free) Mapping mapping = {.object = json_object()};
    AUTO_JSON json_t *merged = NULL;
    AUTO_BUF Buf key = {0};
    while (advance(parser)) {
        if (parser->event.type == YAML_MAPPING_END_EVENT) {
            if (merged)
                json_object_update_missing(mapping.object, merged);
            return TAKE(mapping.object);
        }
        if (at_merge_key(parser)) {
            merged = merged ? merged : json_object();
            if (!parse_merge(parser, depth, mapping.object, merged))
                break;
            continue;
        }
        bool ok = parse_key(parser, &key) &&
                  mapping_admit(&mapping, parser->reader, &key, current_line(parser)) &&
                  advance(parser);
        json_t *value = ok ? parse_node(parser, depth) : NULL;
        if (!value)
            break;
        mapping_set(&mapping, &key, value);
    }
    return NULL;
}

static json_t *parse_sequence(Parser *parser, int depth)
{
    AUTO_JSON json_t *array = json_array();
    while (advance(parser)) {
        if (parser->event.type == YAML_SEQUENCE_END_EVENT)
            return TAKE(array);
        json_t *item = parse_node(parser, depth);
        if (!item)
            break;
        json_array_append_new(array, item);
    }
    return NULL;
}

static json_t *parse_collection(Parser *parser, int depth)
{
    if (!reader_check_depth(parser->reader, depth + 1, current_line(parser)))
        return NULL;
    const yaml_event_t *event = &parser->event;
    bool is_mapping = event->type == YAML_MAPPING_START_EVENT;
    Anchor *anchor = define_anchor(parser, is_mapping ? event->data.mapping_start.anchor
                                                      : event->data.sequence_start.anchor);
    size_t weight_before = parser->weight;
    int deepest_before = parser->deepest;
    parser->deepest = depth + 1;
    json_t *value =
        is_mapping ? parse_mapping(parser, depth + 1) : parse_sequence(parser, depth + 1);
    if (anchor)
        *anchor = (Anchor){.value = json_incref(value),
                           .weight = NODE_WEIGHT + parser->weight - weight_before,
                           .height = parser->deepest - depth};
    parser->deepest = MAX(parser->deepest, deepest_before);
    return value;
}

/* Reads the node that the current event begins. depth counts the collections around it. */
static json_t *parse_node(Parser *parser, int depth)
{
    if (!reader_count_value(parser->reader, current_line(parser)))
        return NULL;
    parser->weight += NODE_WEIGHT;
    int line = current_line(parser);
    if (parser->event.type == YAML_SCALAR_EVENT)
        return reader_note_line(parser->reader, parse_scalar(parser), line);
    if (parser->event.type != YAML_ALIAS_EVENT)
        return reader_note_line(parser->reader, parse_collection(parser, depth), line);
    const Anchor *anchor = follow_alias(parser, depth);
    return anchor ? json_incref(anchor->value) : NULL;
}

/* Leaves the parser at the start of the next document, or at the end of the stream. */
static bool parse_document(Parser *parser)
{
    if (!advance(parser))
        return false;
    int line = current_line(parser);
    parser->aliased = false;
    parser->reader->values = 0;
    AUTO_JSON json_t *value = parse_node(parser, 0);
    forget_anchors(parser);
    if (!value || !advance(parser) /* to the document's end */ || !advance(parser))
        return false;
    parser->delivered = true;
    /* Callers edit trees in place, so no node may be shared. */
    bool copy = parser->aliased && !parser->reader->lines;
    return reader_deliver(parser->reader, copy ? json_deep_copy(value) : TAKE(value), line);
}

typedef enum { STREAM_READ, STREAM_FAILED, STREAM_MAY_BE_DIALECT } StreamOutcome;

static StreamOutcome parse_stream(Reader *reader, Span span, bool hidden)
{
    Parser parser = {.reader = reader, .span = span, .hidden = hidden};
    if (!yaml_parser_initialize(&parser.yaml))
        abort();
    yaml_parser_set_input_string(&parser.yaml, (const unsigned char *)span.at,
                                 (size_t)(span.end - span.at));
    bool ok = advance(&parser); /* to the stream's start */
    ok = ok && advance(&parser);
    while (ok && parser.event.type == YAML_DOCUMENT_START_EVENT)
        ok = parse_document(&parser);
    bool dialect = !parser.delivered && dialect_explains(parser.yaml.problem);
    yaml_event_delete(&parser.event);
    yaml_parser_delete(&parser.yaml);
    buf_free(&parser.binary);
    return ok ? STREAM_READ : dialect ? STREAM_MAY_BE_DIALECT : STREAM_FAILED;
}

bool yaml_parse(Reader *reader, Span span)
{
    size_t alias_weight = reader->alias_weight;
    StreamOutcome outcome = parse_stream(reader, span, false);
    AUTO_BUF Buf text = {0};
    if (outcome == STREAM_MAY_BE_DIALECT &&
        dialect_hide(span.at, (size_t)(span.end - span.at), &text)) {
        reader->alias_weight = alias_weight;
        outcome = parse_stream(reader, (Span){text.data, text.data + text.len, span.line}, true);
    }
    return outcome == STREAM_READ;
}
