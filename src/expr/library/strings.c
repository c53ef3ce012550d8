/* The functions of strings. A string is always UTF-8, and an index counts its characters. */
#include "base/regex.h"
#include "base/str.h"
#include "base/unicode.h"
#include "expr/library/library.h"

#include <time.h>

enum { REGEX_COST = 20, REGEX_TICKS = CLOCKS_PER_SEC / 4 };
#define NOWHERE SIZE_MAX

static bool is_continuation(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* The offset of the character after the one at offset. */
static size_t after(Value text, size_t offset)
{
    do
        offset++;
    while (offset < text.len && is_continuation(text.text[offset]));
    return offset;
}

/* NOWHERE if index is neither that of a character nor the end. */
static size_t offset_of(Value text, int64_t index)
{
    size_t offset = 0;
    for (; index > 0 && offset < text.len; index--)
        offset = after(text, offset);
    return index == 0 ? offset : NOWHERE;
}

static Value index_at(Value text, size_t offset)
{
    int64_t index = offset == NOWHERE ? -1 : 0;
    for (size_t i = 0; offset != NOWHERE && i < offset; i++)
        index += !is_continuation(text.text[i]);
    return INT_VALUE(index);
}

static size_t find(Value text, size_t from, Value part)
{
    const char *found =
        from <= text.len ? memmem(text.text + from, text.len - from, part.text, part.len) : NULL;
    return found ? (size_t)(found - text.text) : NOWHERE;
}

static Value slice(Value text, size_t start, size_t end)
{
    return STRING_VALUE(text.text + start, end - start);
}

static Value bad_index(const Call *call)
{
    return value_error(call->eval, "the index is out of range");
}

static Value contains(const Call *call)
{
    return BOOL_VALUE(find(call->args[0], 0, call->args[1]) != NOWHERE);
}

static Value has_affix(const Call *call)
{
    Value text = call->args[0], part = call->args[1];
    size_t start = str_eq(call->name, "endsWith") ? text.len - part.len : 0;
    return BOOL_VALUE(part.len <= text.len && memcmp(text.text + start, part.text, part.len) == 0);
}

/* PCRE2 may backtrack where RE2 would not, so the matches of an evaluation share a limit of time.
 */
static Value matches(const Call *call)
{
    Eval *eval = call->eval;
    Value text = call->args[0];
    AUTO_FREE char *pattern = xstrndup(call->args[1].text, call->args[1].len);
    if (strlen(pattern) != call->args[1].len)
        return value_error(eval, "write a NUL in a pattern as \\x00");
    eval_spend(eval, REGEX_COST);
    clock_t began = clock();
    AUTO_FREE Err *err = NEW(Err);
    bool found = false, ran = regex_search(pattern, text.text, text.len, &found, err);
    eval->regex_ticks += clock() - began;
    if (eval->regex_ticks > REGEX_TICKS || (!ran && err->kind != ERR_INPUT))
        eval_stop(eval, "its patterns need too much time or memory");
    return ran ? BOOL_VALUE(found) : value_error(eval, "the pattern: %s", err->text);
}

static Value char_at(const Call *call)
{
    Value text = call->args[0];
    size_t start = offset_of(text, call->args[1].integer);
    return start == NOWHERE ? bad_index(call)
                            : slice(text, start, MIN(after(text, start), text.len));
}

static Value index_of(const Call *call)
{
    Value text = call->args[0];
    size_t from = call->count == 3 ? offset_of(text, call->args[2].integer) : 0;
    return from == NOWHERE ? bad_index(call) : index_at(text, find(text, from, call->args[1]));
}

static Value last_index_of(const Call *call)
{
    Value text = call->args[0], part = call->args[1];
    size_t latest = call->count == 3 ? offset_of(text, call->args[2].integer) : text.len;
    if (latest == NOWHERE)
        return bad_index(call);
    size_t last = NOWHERE;
    for (size_t at = 0; (at = find(text, at, part)) <= latest; at = after(text, at)) {
        last = at;
        if (!eval_spend(call->eval, 1 + part.len / BYTES_PER_UNIT))
            break;
    }
    return index_at(text, last);
}

static Value substring(const Call *call)
{
    Value text = call->args[0];
    size_t start = offset_of(text, call->args[1].integer);
    size_t end = call->count == 3 ? offset_of(text, call->args[2].integer) : text.len;
    return end == NOWHERE || start > end ? bad_index(call) : slice(text, start, end);
}

static Value change_case(const Call *call)
{
    Value text = call->args[0];
    char *out = eval_alloc(call->eval, text.len + 1, 1);
    char first = str_eq(call->name, "lowerAscii") ? 'A' : 'a';
    for (size_t i = 0; i < text.len; i++)
        out[i] =
            (char)(text.text[i] ^ (text.text[i] >= first && text.text[i] < first + 26 ? ' ' : 0));
    return STRING_VALUE(out, text.len);
}

static bool append(Eval *eval, Buf *out, Value text)
{
    if (eval_spend(eval, 1 + text.len / BYTES_PER_UNIT))
        buf_add(out, text.text, text.len);
    return !eval->stopped;
}

/* As in Go, "" is found before each character and at the end. */
static Value replace(const Call *call)
{
    Value text = call->args[0], old = call->args[1];
    uint64_t left = call->count == 4 ? call->args[3].natural : UINT64_MAX;
    AUTO_BUF Buf out = {0};
    size_t done = 0;
    for (size_t at = 0; left-- > 0 && (at = find(text, at, old)) != NOWHERE;) {
        if (!append(call->eval, &out, slice(text, done, at)) ||
            !append(call->eval, &out, call->args[2]))
            break;
        done = at + old.len;
        at = old.len ? done : after(text, at);
    }
    append(call->eval, &out, slice(text, done, text.len));
    return value_of_buf(call->eval, CEL_STRING, &out);
}

static Value split(const Call *call)
{
    Value text = call->args[0], separator = call->args[1];
    uint64_t most = call->count == 3 ? call->args[2].natural : UINT64_MAX;
    AUTO_FREE Value *parts = NULL;
    size_t count = 0;
    for (size_t start = 0; count < most && start < text.len + (separator.len > 0);) {
        size_t end = count + 1 == most ? NOWHERE
                     : separator.len   ? find(text, start, separator)
                                       : after(text, start);
        *ARRAY_PUSH(parts, count) = slice(text, start, MIN(end, text.len));
        if (end == NOWHERE || !eval_spend(call->eval, 2))
            break;
        start = end + separator.len;
    }
    Value *items = eval_alloc(call->eval, count, sizeof *items);
    return LIST_VALUE(parts ? memcpy(items, parts, count * sizeof *items) : items, count);
}

static Value join(const Call *call)
{
    AUTO_BUF Buf out = {0};
    for (size_t i = 0; i < call->args[0].len && !call->eval->stopped; i++) {
        Value item = list_item(call->args[0], i);
        if (item.type != CEL_STRING)
            return value_error(call->eval, "join takes a list of strings");
        if (i > 0 && call->count == 2)
            append(call->eval, &out, call->args[1]);
        append(call->eval, &out, item);
    }
    return value_of_buf(call->eval, CEL_STRING, &out);
}

/* Unicode's White_Space. */
static bool is_space(uint32_t code)
{
    return (code >= '\t' && code <= '\r') || code == ' ' || code == 0x85 || code == 0xa0 ||
           code == 0x1680 || (code >= 0x2000 && code <= 0x200a) || code == 0x2028 ||
           code == 0x2029 || code == 0x202f || code == 0x205f || code == 0x3000;
}

static Value trim(const Call *call)
{
    Value text = call->args[0];
    size_t start = NOWHERE, end = 0;
    for (size_t at = 0; at < text.len; at = after(text, at)) {
        uint32_t code = 0;
        utf8_decode(text.text + at, text.len - at, &code);
        if (!is_space(code)) {
            start = MIN(start, at);
            end = after(text, at);
        }
    }
    return slice(text, MIN(start, end), end);
}

static Value reverse(const Call *call)
{
    Value text = call->args[0];
    char *out = eval_alloc(call->eval, text.len + 1, 1);
    for (size_t at = 0, next; at < text.len; at = next) {
        next = after(text, at);
        memcpy(out + text.len - next, text.text + at, next - at);
    }
    return STRING_VALUE(out, text.len);
}

static Value quote(const Call *call)
{
    static const char special[] = "\a\b\f\n\r\t\v\\\"", letters[] = "abfnrtv\\\"";
    Value text = call->args[0];
    AUTO_BUF Buf out = {0};
    buf_adds(&out, "\"");
    for (size_t i = 0; i < text.len; i++) {
        const char *found = memchr(special, text.text[i], sizeof special - 1);
        if (found)
            buf_adds(&out, "\\");
        buf_add(&out, found ? &letters[found - special] : &text.text[i], 1);
    }
    buf_adds(&out, "\"");
    return value_of_buf(call->eval, CEL_STRING, &out);
}

const Function string_functions[] = {
    {"contains", ".ss", contains},
    {"startsWith", ".ss", has_affix},
    {"endsWith", ".ss", has_affix},
    {"matches", ".ss ss", matches},
    {"charAt", ".si", char_at},
    {"indexOf", ".ss .ssi", index_of},
    {"lastIndexOf", ".ss .ssi", last_index_of},
    {"substring", ".si .sii", substring},
    {"lowerAscii", ".s", change_case},
    {"upperAscii", ".s", change_case},
    {"replace", ".sss .sssi", replace},
    {"split", ".ss .ssi", split},
    {"join", ".l .ls", join},
    {"trim", ".s", trim},
    {"reverse", ".s", reverse},
    {"format", ".sl", string_format},
    {"strings.quote", "s", quote},
    {0},
};
