/* JSON manifests. jansson's own loader cannot name both lines of a duplicate key, refuses large
 * integers, and nests too deeply for our stacks; it still decodes the escapes in strings. */
#include "manifest/yaml/reader.h"
#include "manifest/yaml/scalar.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

typedef struct {
    Reader *reader;
    Span span;
    bool malformed;
} Parser;

static json_t *parse_value(Parser *parser, int depth);

bool json_skip_space(Span *span)
{
    for (; span->at < span->end; span->at++) {
        if (*span->at == '\n')
            span->line++;
        else if (*span->at != ' ' && *span->at != '\t' && *span->at != '\r')
            return true;
    }
    return false;
}

static json_t *malformed(Parser *parser, const char *problem)
{
    parser->malformed = true;
    reader_fail(parser->reader, parser->span.line, "invalid JSON: %s",
                parser->span.at < parser->span.end ? problem : "the text ends too early");
    return NULL;
}

static bool accept(Parser *parser, const char *token)
{
    Span *span = &parser->span;
    size_t len = strlen(token);
    if (!json_skip_space(span) || (size_t)(span->end - span->at) < len ||
        memcmp(span->at, token, len) != 0)
        return false;
    span->at += len;
    return true;
}

/* The opening quote has been read. */
static json_t *parse_string(Parser *parser)
{
    Span *span = &parser->span;
    const char *start = span->at;
    bool escaped = false;
    for (; span->at < span->end && *span->at != '"' && (unsigned char)*span->at >= ' ';
         span->at++) {
        if (*span->at == '\\' && span->at + 1 < span->end) {
            escaped = true;
            span->at++;
        }
    }
    if (span->at == span->end || *span->at != '"')
        return malformed(parser, "a string holds a line break or a control character");
    size_t len = (size_t)(span->at - start);
    if (!reader_check_text(parser->reader, start, len, span->line))
        return NULL;
    json_t *value = escaped ? json_loadb(start - 1, len + 2, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL)
                            : json_stringn_nocheck(start, len);
    if (!value)
        return malformed(parser, "a string holds an invalid escape");
    span->at++;
    return value;
}

static bool skip_one_of(Span *span, const char *characters)
{
    if (span->at == span->end || !*span->at || !strchr(characters, *span->at))
        return false;
    span->at++;
    return true;
}

static bool skip_digits(Span *span)
{
    const char *start = span->at;
    while (span->at < span->end && isdigit((unsigned char)*span->at))
        span->at++;
    return span->at > start;
}

static bool skip_number(Span *span)
{
    skip_one_of(span, "-");
    if (!skip_one_of(span, "0") && !skip_digits(span))
        return false;
    if (skip_one_of(span, ".") && !skip_digits(span))
        return false;
    if (!skip_one_of(span, "eE"))
        return true;
    skip_one_of(span, "+-");
    return skip_digits(span);
}

static json_t *parse_number(Parser *parser)
{
    const char *start = parser->span.at;
    if (!skip_number(&parser->span))
        return malformed(parser, "expected a value");
    AUTO_FREE char *text = xstrndup(start, (size_t)(parser->span.at - start));
    char *end;
    errno = 0;
    json_int_t integer = strtoll(text, &end, 10);
    if (!errno && !*end)
        return json_integer(integer);
    json_t *value =
        scalar_to_json((Scalar){.type = SCALAR_FLOAT, .real = strtod(text, NULL)}, "", 0);
    if (!value)
        reader_fail(parser->reader, parser->span.line, "a number is too large");
    return value;
}

static json_t *parse_array(Parser *parser, int depth)
{
    AUTO_JSON json_t *array = json_array();
    if (accept(parser, "]"))
        return TAKE(array);
    do {
        json_t *item = parse_value(parser, depth);
        if (!item)
            return NULL;
        json_array_append_new(array, item);
    } while (accept(parser, ","));
    return accept(parser, "]") ? TAKE(array) : malformed(parser, "expected ',' or ']'");
}

static json_t *parse_object(Parser *parser, int depth)
{
    CLEANUP(mapping_free) Mapping mapping = {.object = json_object()};
    if (accept(parser, "}"))
        return TAKE(mapping.object);
    AUTO_BUF Buf key = {0};
    do {
        AUTO_JSON json_t *name = accept(parser, "\"") ? parse_string(parser)
                                                      : malformed(parser, "expected a quoted key");
        if (!name)
            return NULL;
        buf_resize(&key, 0);
        buf_add(&key, json_string_value(name), json_string_length(name));
        if (!mapping_admit(&mapping, parser->reader, &key, parser->span.line))
            return NULL;
        json_t *value =
            accept(parser, ":") ? parse_value(parser, depth) : malformed(parser, "expected ':'");
        if (!value)
            return NULL;
        mapping_set(&mapping, &key, value);
    } while (accept(parser, ","));
    return accept(parser, "}") ? TAKE(mapping.object) : malformed(parser, "expected ',' or '}'");
}

static json_t *parse_by_first_token(Parser *parser, int depth)
{
    if (!reader_count_value(parser->reader, parser->span.line))
        return NULL;
    if (accept(parser, "\""))
        return parse_string(parser);
    bool object = accept(parser, "{");
    if (object || accept(parser, "[")) {
        if (!reader_check_depth(parser->reader, depth + 1, parser->span.line))
            return NULL;
        return object ? parse_object(parser, depth + 1) : parse_array(parser, depth + 1);
    }
    if (accept(parser, "true"))
        return json_true();
    if (accept(parser, "false"))
        return json_false();
    return accept(parser, "null") ? json_null() : parse_number(parser);
}

static json_t *parse_value(Parser *parser, int depth)
{
    json_skip_space(&parser->span);
    int line = parser->span.line;
    return reader_note_line(parser->reader, parse_by_first_token(parser, depth), line);
}

JsonOutcome json_parse_next(Reader *reader, Span *span, json_t **out)
{
    Parser parser = {.reader = reader, .span = *span};
    reader->values = 0;
    *out = parse_value(&parser, 0);
    if (!*out)
        return parser.malformed ? JSON_MALFORMED : JSON_REFUSED;
    *span = parser.span;
    return JSON_READ;
}
