#include "manifest/yaml/syntax.h"

/* libyaml gives only a byte offset for a character that it refuses. */
static bool fail_on_character(Reader *reader, Span span, const yaml_parser_t *yaml)
{
    int line = span.line;
    const char *at = span.at;
    for (size_t i = 0; i < yaml->problem_offset && at < span.end; i++)
        line += *at++ == '\n';
    return reader_fail(reader, line, "invalid YAML: %s", yaml->problem);
}

static char *copy_line(Span span, size_t index)
{
    for (; index > 0 && span.at < span.end; span.at++)
        index -= *span.at == '\n';
    const char *end = memchr(span.at, '\n', (size_t)(span.end - span.at));
    return xstrndup(span.at, (size_t)((end ? end : span.end) - span.at));
}

/* libyaml's words, or plainer ones for the usual mistakes. */
static const char *explain(Span span, const yaml_parser_t *yaml)
{
    const char *problem = str_or(yaml->problem, "out of memory");
    AUTO_FREE char *line = copy_line(span, yaml->problem_mark.line);
    if (line[strspn(line, " -")] == '\t')
        return "a tab is used to indent";
    if (str_contains(problem, "<document start>"))
        return "text after the end of the document; check its indentation, or add \"---\"";
    if (str_contains(problem, "cannot start any token"))
        return str_starts(line, "```") ? "a Markdown code fence"
                                       : "a value that begins with @, ` or % needs quotes";
    if (str_contains(problem, "mapping values are not allowed"))
        return "unexpected \": \"; check the indentation and the line above, or quote the value";
    return problem;
}

bool yaml_fail_on_syntax(Reader *reader, Span span, const yaml_parser_t *yaml)
{
    reader->bad_syntax = true;
    if (yaml->error == YAML_READER_ERROR)
        return fail_on_character(reader, span, yaml);
    int line = span.line + (int)yaml->problem_mark.line;
    const char *problem = explain(span, yaml);
    /* A colon before a no-break space ends no key, which shows only a line or so later. */
    for (size_t back = 0; back <= MIN(yaml->problem_mark.line, 1); back++) {
        AUTO_FREE char *text = copy_line(span, yaml->problem_mark.line - back);
        if (str_contains(text, ":\u00a0"))
            return reader_fail(reader, line - (int)back,
                               "invalid YAML: a no-break space (U+00A0) follows a colon");
    }
    if (!yaml->context || yaml->context_mark.line == yaml->problem_mark.line)
        return reader_fail(reader, line, "invalid YAML: %s", problem);
    return reader_fail(reader, line, "invalid YAML: %s (%s from line %d)", problem, yaml->context,
                       span.line + (int)yaml->context_mark.line);
}
