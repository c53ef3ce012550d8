#include "source/helm/index.h"

#include "base/str.h"

#include <yaml.h>

enum { MAX_DEPTH = 64, EVENTS_BETWEEN_PAUSES = 20000 };

/* Each read_ function starts on the first event of a node and ends on its last. */
typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    size_t events, depth;
    bool (*pause)(Err *err);
    bool failed;
    Listing *listing;
    Err *err;
} Reader;

static bool is(const Reader *reader, yaml_event_type_t type)
{
    return reader->event.type == type;
}

static bool advance(Reader *reader)
{
    if (reader->failed)
        return false;
    yaml_event_delete(&reader->event);
    bool ok = yaml_parser_parse(&reader->parser, &reader->event) ||
              err_set(reader->err, "line %zu: %s", reader->parser.problem_mark.line + 1,
                      str_or(reader->parser.problem, "cannot be read"));
    reader->depth += is(reader, YAML_MAPPING_START_EVENT) || is(reader, YAML_SEQUENCE_START_EVENT);
    reader->depth -= is(reader, YAML_MAPPING_END_EVENT) || is(reader, YAML_SEQUENCE_END_EVENT);
    if (ok && reader->depth > MAX_DEPTH)
        ok = err_set(reader->err, "nested more than %d deep", MAX_DEPTH);
    if (ok && reader->pause && ++reader->events % EVENTS_BETWEEN_PAUSES == 0)
        ok = reader->pause(reader->err);
    reader->failed = !ok;
    return ok;
}

static void skip_node(Reader *reader)
{
    if (!is(reader, YAML_MAPPING_START_EVENT) && !is(reader, YAML_SEQUENCE_START_EVENT))
        return;
    for (size_t depth = reader->depth; reader->depth >= depth && advance(reader);)
        continue;
}

/* Skips the node unless it is of that type. */
static bool enter(Reader *reader, yaml_event_type_t type)
{
    if (is(reader, type))
        return true;
    skip_node(reader);
    return false;
}

/* "" for a null, and for anything but a scalar. */
static void read_text(Reader *reader, char **slot)
{
    const char *text = "";
    if (enter(reader, YAML_SCALAR_EVENT)) {
        text = (const char *)reader->event.data.scalar.value;
        if (reader->event.data.scalar.plain_implicit && (str_eq(text, "null") || str_eq(text, "~")))
            text = "";
    }
    str_assign(slot, text);
}

static bool next_item(Reader *reader)
{
    return advance(reader) && !is(reader, YAML_SEQUENCE_END_EVENT);
}

/* Moves on to the value. */
static bool next_key(Reader *reader, char **key)
{
    if (!advance(reader) || is(reader, YAML_MAPPING_END_EVENT))
        return false;
    read_text(reader, key);
    return advance(reader);
}

static void read_first_url(Reader *reader, char **url)
{
    if (!enter(reader, YAML_SEQUENCE_START_EVENT))
        return;
    while (next_item(reader)) {
        if (str_empty(*url))
            read_text(reader, url);
        else
            skip_node(reader);
    }
}

static void read_version(Reader *reader, const char *chart)
{
    if (!enter(reader, YAML_MAPPING_START_EVENT))
        return;
    AUTO_FREE char *key = NULL;
    AUTO_FREE char *version = NULL;
    AUTO_FREE char *url = NULL;
    AUTO_FREE char *digest = NULL;
    while (next_key(reader, &key)) {
        if (str_eq(key, "version"))
            read_text(reader, &version);
        else if (str_eq(key, "digest"))
            read_text(reader, &digest);
        else if (str_eq(key, "urls"))
            read_first_url(reader, &url);
        else
            skip_node(reader);
    }
    if (reader->failed || str_empty(chart) || str_empty(version))
        return;
    const char *hex = str_starts(digest, "sha256:") ? digest + strlen("sha256:") : digest;
    reader->failed = !listing_add(reader->listing, chart, version, str_or(url, ""), str_or(hex, ""),
                                  reader->err);
}

static void read_charts(Reader *reader)
{
    if (!enter(reader, YAML_MAPPING_START_EVENT))
        return;
    AUTO_FREE char *chart = NULL;
    while (next_key(reader, &chart))
        if (enter(reader, YAML_SEQUENCE_START_EVENT))
            while (next_item(reader))
                read_version(reader, chart);
}

/* False if the document does not look like an index, as with a login page. */
static bool read_index(Reader *reader)
{
    do {
        if (!advance(reader))
            return false;
    } while (is(reader, YAML_STREAM_START_EVENT) || is(reader, YAML_DOCUMENT_START_EVENT));
    if (!is(reader, YAML_MAPPING_START_EVENT))
        return false;
    bool has_entries = false;
    AUTO_FREE char *key = NULL;
    while (next_key(reader, &key)) {
        has_entries |= str_eq(key, "entries");
        if (str_eq(key, "entries"))
            read_charts(reader);
        else
            skip_node(reader);
    }
    return has_entries;
}

bool chart_index_read(FILE *file, bool (*pause)(Err *err), Listing *listing, Err *err)
{
    Reader reader = {.pause = pause, .listing = listing, .err = err};
    if (!yaml_parser_initialize(&reader.parser))
        abort();
    yaml_parser_set_input_file(&reader.parser, file);
    bool is_index = read_index(&reader);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return !reader.failed && (is_index || err_set(err, "not the index of a Helm repository"));
}
