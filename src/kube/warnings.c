#include "kube/warnings.h"

#include "base/buf.h"

/* Gives what follows the closing quote, or NULL if at is not a whole quoted string. */
static const char *read_quoted(const char *at, Buf *text)
{
    if (*at != '"')
        return NULL;
    for (at++; *at && *at != '"'; at++) {
        at += at[0] == '\\' && at[1];
        buf_add(text, at, 1);
    }
    return *at ? at + 1 : NULL;
}

static const char *after_word(const char *at)
{
    at += strcspn(at, " ");
    return at + strspn(at, " ");
}

/* Each is: CODE AGENT "TEXT" ["DATE"]. Codes other than 299 come from caches on the way. */
void warnings_parse(const char *header, StrList *out)
{
    for (const char *at = header; at;) {
        AUTO_BUF Buf text = {0}, date = {0};
        const char *code = at + strspn(at, ", ");
        at = read_quoted(after_word(after_word(code)), &text);
        if (!at)
            return;
        if (str_starts(code, "299 ") && text.len)
            strlist_add(out, text.data);
        at += strspn(at, " ");
        if (*at == '"')
            at = read_quoted(at, &date);
    }
}
