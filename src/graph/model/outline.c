#include "graph/model/outline.h"

#include "base/bom.h"

#include <string.h>
#include <yaml.h>

enum { MOST_KEPT = 4000000 };

typedef struct {
    yaml_parser_t parser;
    const char *file, *text;
    size_t len, fed, skipped, kept;
    int depth;
    Err *err;
} Reader;

/* libyaml counts characters, and refuses the surrogate escapes of JSON. Only positions are wanted,
 * so it is given ASCII of the same length. */
static int feed(void *context, unsigned char *out, size_t room, size_t *given)
{
    Reader *reader = context;
    for (*given = 0; *given < room && reader->fed < reader->len; reader->fed++) {
        unsigned char byte = (unsigned char)reader->text[reader->fed];
        bool escape = byte == 'u' && reader->fed > 0 && reader->text[reader->fed - 1] == '\\';
        out[(*given)++] = byte >= 0x7f || escape ? 'x' : byte;
    }
    return 1;
}

static bool next_event(Reader *reader, yaml_event_t *event)
{
    const yaml_parser_t *parser = &reader->parser;
    if (yaml_parser_parse(&reader->parser, event))
        return true;
    size_t line = parser->problem_mark.line + 1;
    for (size_t i = 0; parser->error == YAML_READER_ERROR && i < parser->problem_offset; i++)
        line += reader->text[reader->skipped + i] == '\n';
    return err_input(reader->err, "%s:%zu: bad syntax: %s", reader->file, line,
                     parser->problem ? parser->problem : "unreadable");
}

static uint32_t offset_of(const Reader *reader, yaml_mark_t mark)
{
    return (uint32_t)MIN(mark.index + reader->skipped, reader->len);
}

/* Consumes the event. */
static Outline describe(const Reader *reader, yaml_event_t *event)
{
    Outline value = {.start = offset_of(reader, event->start_mark),
                     .end = offset_of(reader, event->end_mark),
                     .line = (int)event->start_mark.line + 1,
                     .kind = OUTLINE_ALIAS};
    if (event->type == YAML_SCALAR_EVENT) {
        value.kind = OUTLINE_SCALAR;
        value.anchored = event->data.scalar.anchor || event->data.scalar.tag;
        /* A block scalar's mark lies after its trailing line breaks. */
        while (value.end > value.start && strchr(" \r\n", reader->text[value.end - 1]))
            value.end--;
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        value.kind = OUTLINE_LIST;
        value.flow = event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
        value.anchored = event->data.sequence_start.anchor || event->data.sequence_start.tag;
    } else if (event->type == YAML_MAPPING_START_EVENT) {
        value.kind = OUTLINE_MAPPING;
        value.flow = event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
        value.anchored = event->data.mapping_start.anchor || event->data.mapping_start.tag;
    }
    yaml_event_delete(event);
    return value;
}

static bool read_value(Reader *reader, yaml_event_t *first, int depth, Outline *out)
{
    *out = describe(reader, first);
    if (out->kind != OUTLINE_LIST && out->kind != OUTLINE_MAPPING)
        return true;
    if (depth >= OUTLINE_MAX_DEPTH)
        return err_input(reader->err, "%s:%d: nested more than %d deep", reader->file, out->line,
                         OUTLINE_MAX_DEPTH);
    for (yaml_event_t event; next_event(reader, &event);) {
        if (event.type == YAML_SEQUENCE_END_EVENT || event.type == YAML_MAPPING_END_EVENT) {
            out->end = out->flow ? offset_of(reader, event.end_mark) : out->end;
            return true;
        }
        Outline dropped, *item = &dropped;
        if (depth < reader->depth) {
            item = ARRAY_PUSH(out->items, out->count);
            reader->kept++;
        }
        if (!read_value(reader, &event, depth + 1, item))
            return false;
        if (reader->kept > MOST_KEPT)
            return err_input(reader->err, "%s:%d: more than %d values", reader->file, item->line,
                             MOST_KEPT);
        out->end = item->end;
    }
    return false;
}

static bool read_first_document(Reader *reader, Outline *out)
{
    for (yaml_event_t event; next_event(reader, &event);) {
        yaml_event_type_t type = event.type;
        if (type == YAML_STREAM_END_EVENT)
            return true;
        if (type == YAML_STREAM_START_EVENT || type == YAML_DOCUMENT_START_EVENT ||
            type == YAML_DOCUMENT_END_EVENT)
            yaml_event_delete(&event);
        else if (!read_value(reader, &event, 0, out))
            return false;
        else if (out->end > out->start)
            return true;
    }
    return false;
}

bool outline_read(const char *file, const char *text, size_t len, int depth, Outline *out, Err *err)
{
    *out = (Outline){.line = 1};
    if (len > INT32_MAX)
        return err_input(err, "%s:1: too large", file);
    size_t mark = bom_length(text, len);
    Reader reader = {.file = file,
                     .text = text,
                     .len = len,
                     .fed = mark,
                     .skipped = mark,
                     .depth = depth,
                     .err = err};
    if (!yaml_parser_initialize(&reader.parser))
        abort();
    yaml_parser_set_input(&reader.parser, feed, &reader);
    bool ok = read_first_document(&reader, out);
    yaml_parser_delete(&reader.parser);
    if (!ok)
        outline_free(out);
    return ok;
}

void outline_free(Outline *outline)
{
    for (size_t i = 0; i < outline->count; i++)
        outline_free(&outline->items[i]);
    free(outline->items);
    *outline = (Outline){.line = 1};
}

const Outline *outline_get(const Outline *mapping, const char *text, const char *key)
{
    size_t len = strlen(key);
    for (size_t i = 0; mapping && mapping->kind == OUTLINE_MAPPING && i < mapping->count; i += 2) {
        const Outline *name = &mapping->items[i];
        size_t written = name->end - name->start;
        size_t quote = written > 0 && (text[name->start] == '"' || text[name->start] == '\'');
        if (written == len + 2 * quote && memcmp(text + name->start + quote, key, len) == 0)
            return name + 1;
    }
    return NULL;
}

const Outline *outline_item(const Outline *list, size_t index)
{
    return list && list->kind == OUTLINE_LIST && index < list->count ? &list->items[index] : NULL;
}
