#include "render/jsonnet/imports.h"

#include "base/json.h"
#include "base/str.h"

#include <ctype.h>
#include <limits.h>

/* Bounds the work on a file of nothing but keywords and unclosed comments. */
enum { MAX_GAP = 4096 };

/* Past white space and comments; NULL if they do not end within MAX_GAP. */
static const char *skip_gap(const char *at)
{
    const char *limit = at + strnlen(at, MAX_GAP);
    while (at < limit) {
        const char *closing = *at == '#' || str_starts(at, "//") ? "\n"
                              : str_starts(at, "/*")             ? "*/"
                                                                 : NULL;
        if (!closing && !isspace((unsigned char)*at))
            return at;
        if (closing) {
            at += *at == '#' ? 1 : 2;
            const char *end = memmem(at, (size_t)(MAX(limit, at) - at), closing, strlen(closing));
            at = end ? end + strlen(closing) : limit;
        } else {
            at++;
        }
    }
    return *limit ? NULL : limit;
}

/* Re-spells the literal at `at` as a JSON string. False if it is none that could be a path. */
static bool literal_as_json(const char *at, Buf *out)
{
    bool verbatim = *at == '@';
    char quote = at[verbatim];
    if (quote != '"' && quote != '\'')
        return false;
    buf_adds(out, "\"");
    for (at += verbatim + 1; *at && out->len < 6 * PATH_MAX; at++) {
        if (*at == quote && !(verbatim && at[1] == quote)) {
            buf_adds(out, "\"");
            return true;
        }
        if (!verbatim && *at == '\\' && at[1] && at[1] != '\'') {
            buf_add(out, at++, 2);
            continue;
        }
        at += *at == quote || (!verbatim && *at == '\\' && at[1]);
        if (*at == '"' || *at == '\\' || (unsigned char)*at < ' ')
            buf_addf(out, "\\u%04x", *at);
        else
            buf_add(out, at, 1);
    }
    return false;
}

/* Prose after the word "import" is often no valid literal. One that could lead somewhere must be,
 * as jsonnet is more lenient than JSON about escapes and encodings. */
static bool could_be_disguised(const Buf *literal)
{
    for (const char *c = buf_text(literal); *c; c++)
        if ((unsigned char)*c >= 0x80 || (str_starts(c, "\\u") && !str_starts(c, "\\u000a")))
            return true;
    return false;
}

static bool visit_keyword(const char *after, JsonnetImportFn *each, void *context, Err *err)
{
    bool is_code = !str_starts(after, "str") && !str_starts(after, "bin");
    const char *at = skip_gap(after + (is_code ? 0 : strlen("str")));
    if (!at)
        return err_input(err, "over %d bytes of comments follow the word import", MAX_GAP);
    if (str_starts(at, "|||"))
        return err_input(err, "a text block follows the word import");
    AUTO_BUF Buf literal = {0};
    if (!literal_as_json(at, &literal))
        return literal.len < 6 * PATH_MAX || !could_be_disguised(&literal) ||
               err_input(err, "the path of an import is too long");
    AUTO_JSON json_t *path = json_loadb(literal.data, literal.len, JSON_DECODE_ANY, NULL);
    if (path)
        return each(context, json_string_value(path), is_code, err);
    return !could_be_disguised(&literal) ||
           err_input(err, "the path of an import is not valid Unicode");
}

bool jsonnet_each_import(const char *text, size_t len, JsonnetImportFn *each, void *context,
                         Err *err)
{
    if (strlen(text) != len)
        return err_input(err, "holds a NUL byte");
    for (const char *at = text; (at = strstr(at, "import"));) {
        at += strlen("import");
        if (!visit_keyword(at, each, context, err))
            return false;
    }
    return true;
}
