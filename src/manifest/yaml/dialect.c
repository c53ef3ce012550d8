#include "manifest/yaml/reader.h"

#include <ctype.h>

#define STAND_IN_LEAD "\xf4\x8f\x9f"
#define HIDDEN_BACKSLASH STAND_IN_LEAD "\x80" /* U+10F7C0 */
#define HIDDEN_COLON STAND_IN_LEAD "\x81"

bool dialect_explains(const char *problem)
{
    return str_contains(problem, "unknown escape") || str_contains(problem, "unexpected ':'");
}

static bool holds(const char *text, size_t len, const char *part)
{
    return memmem(text, len, part, strlen(part)) != NULL;
}

static bool ends_flow_word(const char *text, size_t at, size_t len)
{
    if (at == 0 || at + 1 == len || !strchr(",]}", text[at + 1]))
        return false;
    return !isspace((unsigned char)text[at - 1]) && !strchr("\"'[]{},", text[at - 1]);
}

bool dialect_hide(const char *text, size_t len, Buf *out)
{
    if (holds(text, len, STAND_IN_LEAD) || holds(text, len, "\\U0010"))
        return false;
    bool escaping = false;
    for (size_t at = 0; at < len; at++) {
        escaping = text[at] == '\\' && !escaping;
        if (escaping && at + 1 < len && text[at + 1] == '\'')
            buf_adds(out, HIDDEN_BACKSLASH);
        else if (text[at] == ':' && ends_flow_word(text, at, len))
            buf_adds(out, HIDDEN_COLON);
        else
            buf_add(out, text + at, 1);
    }
    return true;
}

size_t dialect_restore(char *text, size_t len, bool double_quoted)
{
    size_t kept = 0;
    for (size_t at = 0; at < len;) {
        if (!str_starts(text + at, STAND_IN_LEAD)) {
            text[kept++] = text[at++];
            continue;
        }
        if (str_starts(text + at, HIDDEN_COLON))
            text[kept++] = ':';
        else if (!double_quoted)
            text[kept++] = '\\';
        at += strlen(HIDDEN_COLON);
    }
    text[kept] = '\0';
    return kept;
}
