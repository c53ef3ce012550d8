/* Only the delimiters and the fields are looked at. helm parses the rest. */
#include "render/rancher/values.h"

#include "base/str.h"

#include <ctype.h>

enum { MOST_STEPS = 32 };

static size_t name_length(const char *text)
{
    size_t len = 0;
    while (isalnum((unsigned char)text[len]) || text[len] == '_' || (unsigned char)text[len] > 127)
        len++;
    return len;
}

static bool starts_field(const char *text)
{
    return text[0] == '.' && name_length(text + 1) && !isdigit((unsigned char)text[1]);
}

/* helm gives "" for a missing key, so `.a.b` becomes `(and HAS-A HAS-B .a.b)`. A last name with a
 * capital after a variable may be a method with arguments, which must stay as it is. */
static const char *add_fields(const char *start, Buf *out)
{
    const char *first = *start == '$' ? start + 1 + name_length(start + 1) : start, *end = first;
    const char *last = NULL;
    int steps = 0;
    for (; starts_field(end); end += 1 + name_length(end + 1), steps++)
        last = end;
    bool may_be_method = steps == 1 && first > start + 1 && isupper((unsigned char)last[1]);
    if (!steps || steps > MOST_STEPS || may_be_method) {
        buf_add(out, start, (size_t)(end - start));
        return end;
    }
    buf_adds(out, "(and");
    for (const char *at = first; at < end; at += 1 + name_length(at + 1)) {
        int parent = at == start ? 1 : (int)(at - start), name = (int)name_length(at + 1);
        buf_addf(out,
                 " (or (not (kindIs \"map\" %.*s)) (hasKey %.*s \"%.*s\")"
                 " (fail \"the cluster has no %.*s\"))",
                 parent, start, parent, start, name, at + 1, (int)(at - start) + 1 + name, start);
    }
    buf_addf(out, " %.*s)", (int)(end - start), start);
    return end;
}

/* Where the string, comment or word at text ends. */
static const char *token_end(const char *text)
{
    if (str_starts(text, "/*"))
        return strstr(text + 2, "*/") + 2;
    const char *at = text + 1;
    if (strchr("\"'`", *text)) {
        while (*at && *at != *text)
            at += *at == '\\' && *text != '`' && at[1] ? 2 : 1;
        return *at ? at + 1 : at;
    }
    if (*text != ')' && !name_length(text))
        return at;
    while (*at == '.' || name_length(at))
        at++;
    return at;
}

bool fleet_template_convert(const char *text, Buf *out, Err *err)
{
    for (const char *at = text; *at;) {
        if (!str_starts(at, "${")) {
            if (*at == '{')
                buf_adds(out, "{{\"{\"}}");
            else
                buf_add(out, at, 1);
            at++;
            continue;
        }
        buf_adds(out, "{{");
        for (at += 2; *at != '}';) {
            if (!*at || (str_starts(at, "/*") && !strstr(at + 2, "*/")))
                return err_input(err, "a ${ is not closed");
            if (*at == '$' || starts_field(at)) {
                at = add_fields(at, out);
                continue;
            }
            const char *end = token_end(at);
            buf_add(out, at, (size_t)(end - at));
            at = end;
        }
        buf_adds(out, "}}");
        at++;
    }
    return true;
}
