/* From a file's bytes to documents: the encoding, JSON or YAML, and the separator lines. */
#include "base/unicode.h"
#include "manifest/yaml/reader.h"

#include <string.h>

static bool span_starts(Span span, const char *prefix)
{
    size_t len = strlen(prefix);
    return (size_t)(span.end - span.at) >= len && memcmp(span.at, prefix, len) == 0;
}

/* Takes one line off rest. It ends in LF, CRLF or CR, which the result leaves out. */
static Span take_line(Span *rest)
{
    Span line = {rest->at, rest->at, rest->line++};
    while (line.end < rest->end && *line.end != '\n' && *line.end != '\r')
        line.end++;
    rest->at = line.end;
    rest->at += span_starts(*rest, "\r\n") ? 2 : rest->at < rest->end;
    return line;
}

/* A directive needs the separator after it, which kubectl has cut off by then. Refusing them
 * early also spares libyaml, which takes quadratic time over many. */
static bool has_directive(Span line)
{
    /* Last bytes of the other line breaks that YAML knows, and of a byte order mark. */
    static const char line_starters[] = {'\x85', '\xa8', '\xa9', '\xbf'};
    for (Span rest = line; (rest.at = memchr(rest.at, '%', (size_t)(rest.end - rest.at)));
         rest.at++) {
        bool first = rest.at == line.at || memchr(line_starters, rest.at[-1], sizeof line_starters);
        if (first && (span_starts(rest, "%TAG") || span_starts(rest, "%YAML")))
            return true;
    }
    return false;
}

static bool read_between_separators(Reader *reader, Span span)
{
    if (span.at == span.end)
        return true;
    if (span.end[-1] == '\n')
        return yaml_parse(reader, span);
    /* kubectl ends the last line, which shows in a block scalar. */
    AUTO_BUF Buf ended = {0};
    buf_add(&ended, span.at, (size_t)(span.end - span.at));
    buf_adds(&ended, "\n");
    return yaml_parse(reader, (Span){ended.data, ended.data + ended.len, span.line});
}

static bool is_tolerated(const Reader *reader)
{
    if (reader->faults)
        strlist_add(reader->faults, reader->err->text);
    return reader->faults != NULL;
}

/* Like kubectl, this cuts at each line that begins with "---" before any YAML is parsed. */
static bool read_yaml(Reader *reader, Span rest)
{
    Span document = rest;
    while (rest.at < rest.end) {
        Span line = take_line(&rest);
        if (has_directive(line))
            return reader_fail(reader, line.line, "YAML directives are not supported");
        if (!span_starts(line, "---"))
            continue;
        document.end = line.at;
        if (!read_between_separators(reader, document) && !is_tolerated(reader))
            return false;
        line.at += strlen("---");
        if (json_skip_space(&line) && *line.at != '#')
            return reader_fail(reader, line.line, "only a comment may follow \"---\" on its line");
        document = rest;
    }
    return read_between_separators(reader, document);
}

static bool looks_like_json(Span span)
{
    if (!json_skip_space(&span) || *span.at++ != '{')
        return false;
    return json_skip_space(&span) && *span.at == '"';
}

/* What begins like JSON may be YAML in flow style, or go on as YAML after its first value. */
static bool read_yaml_after_all(Reader *reader, Span rest)
{
    Err json_error = *reader->err;
    size_t len = (size_t)(rest.end - rest.at);
    if (read_yaml(reader, rest))
        return true;
    if (looks_like_json(rest) && !memmem(rest.at, len, "\n---", 4) && reader->bad_syntax)
        *reader->err = json_error;
    return false;
}

static bool read_json(Reader *reader, Span rest)
{
    for (size_t count = 0;; count++) {
        Span next = rest;
        if (!json_skip_space(&next))
            return true;
        int line = next.line;
        json_t *value = NULL;
        JsonOutcome outcome = json_parse_next(reader, &next, &value);
        if (outcome == JSON_MALFORMED && count <= 1)
            return read_yaml_after_all(reader, rest);
        if (outcome != JSON_READ || !reader_deliver(reader, value, line))
            return false;
        rest = next;
    }
}

bool yaml_read_all(const char *file, const char *text, size_t len, YamlDocumentFn *each,
                   void *context, Err *err)
{
    return yaml_read_past_faults(file, text, len, each, context, NULL, err);
}

static bool read_file(Reader reader, const char *text, size_t len)
{
    if (len > MANIFEST_MAX_BYTES)
        return reader_fail(&reader, 1, "the file is larger than %zu MiB", MANIFEST_MAX_BYTES / MIB);
    AUTO_BUF Buf storage = {0};
    Utf8Text decoded = utf8_from_file(text, len, &storage);
    reader.repaired = decoded.repaired;
    Span all = {decoded.text, decoded.text + decoded.len, 1}, first = all;
    if (json_skip_space(&first) && *first.at == '{')
        return read_json(&reader, all);
    return read_yaml(&reader, all);
}

bool yaml_read_past_faults(const char *file, const char *text, size_t len, YamlDocumentFn *each,
                           void *context, StrList *faults, Err *err)
{
    Reader reader = {.file = file, .each = each, .context = context, .faults = faults, .err = err};
    return read_file(reader, text, len);
}

bool yaml_read_all_as_helm(const char *file, const char *text, size_t len, YamlDocumentFn *each,
                           void *context, Err *err)
{
    Reader reader = {
        .file = file, .last_key_wins = true, .each = each, .context = context, .err = err};
    return read_file(reader, text, len);
}

typedef struct {
    const char *file;
    json_t *value;
} OnlyDocument;

static bool keep_only_document(void *context, json_t *value, int line, Err *err)
{
    OnlyDocument *only = context;
    if (only->value) {
        json_decref(value);
        return err_input(err, "%s:%d: a second document, where one is expected", only->file, line);
    }
    only->value = value;
    return true;
}

json_t *yaml_read_one(const char *file, const char *text, size_t len, Err *err)
{
    return yaml_read_with_lines(file, text, len, NULL, err);
}

static json_t *read_only_document(Reader reader, const char *text, size_t len)
{
    OnlyDocument only = {.file = reader.file};
    reader.each = keep_only_document;
    reader.context = &only;
    if (read_file(reader, text, len))
        return only.value ? only.value : json_null();
    json_decref(only.value);
    return NULL;
}

json_t *yaml_read_with_lines(const char *file, const char *text, size_t len, Map *lines, Err *err)
{
    return read_only_document((Reader){.file = file, .lines = lines, .err = err}, text, len);
}

json_t *yaml_read_one_as_helm(const char *file, const char *text, size_t len, Err *err)
{
    return read_only_document((Reader){.file = file, .last_key_wins = true, .err = err}, text, len);
}
