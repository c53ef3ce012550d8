/* The tokens of an expression. */
#include "base/str.h"
#include "expr/syntax.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>

#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS

void parser_fail(Parser *parser, const char *at, const char *message)
{
    parser->eval->at = (size_t)(at - parser->text);
    if (parser->error.type != CEL_ERROR)
        parser->error = value_error(parser->eval, "%s", message);
    parser->at += strlen(parser->at);
}

char scan_peek(Parser *parser)
{
    for (;;) {
        parser->at += strspn(parser->at, " \t\n\f\r");
        if (parser->at[0] != '/' || parser->at[1] != '/')
            return *parser->at;
        parser->at += strcspn(parser->at, "\n");
    }
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

bool scan_accept(Parser *parser, const char *token)
{
    if (scan_peek(parser) != *token)
        return false;
    size_t len = strlen(token);
    if (strncmp(parser->at, token, len) != 0 ||
        (islower((unsigned char)*token) && strspn(parser->at, NAME_CHARACTERS) > len))
        return false;
    parser->at += len;
    return true;
}

static const char *take(Parser *parser, size_t len)
{
    char *copy = memcpy(eval_alloc(parser->eval, len + 1, 1), parser->at, len);
    parser->at += len;
    return copy;
}

const char *scan_name(Parser *parser)
{
    size_t len = is_digit(scan_peek(parser)) ? 0 : strspn(parser->at, NAME_CHARACTERS);
    return len ? take(parser, len) : NULL;
}

const char *scan_field(Parser *parser)
{
    if (scan_peek(parser) != '`')
        return scan_name(parser);
    size_t len = strspn(parser->at + 1, NAME_CHARACTERS "./- ");
    if (len == 0 || parser->at[1 + len] != '`')
        return NULL;
    parser->at++;
    const char *name = take(parser, len);
    parser->at++;
    return name;
}

bool scan_is_number(Parser *parser)
{
    bool negative = scan_peek(parser) == '-';
    const char *at = parser->at + negative;
    return is_digit(at[*at == '.']);
}

static Value scan_number(Parser *parser)
{
    const char *start = parser->at, *digits = start + (*start == '-');
    const char *after = digits + strspn(digits, DIGITS);
    bool hex = digits[0] == '0' && digits[1] == 'x';
    bool real = (after[0] == '.' && is_digit(after[1])) || after[0] == 'e' || after[0] == 'E';
    char *end;
    errno = 0;
    Value value = real ? DOUBLE_VALUE(strtod(start, &end))
                       : UINT_VALUE(strtoull(digits, &end, hex ? 16 : 10));
    bool fits = real ? isfinite(value.real) : errno == 0, negative = digits > start;
    if (!real && (*end == 'u' || *end == 'U')) {
        end++;
        fits &= !negative;
    } else if (!real) {
        fits &= value.natural <= (uint64_t)INT64_MAX + negative;
        value = INT_VALUE((int64_t)(negative ? -value.natural : value.natural));
    }
    parser->at = end;
    if (!fits)
        parser_fail(parser, start, "the number is out of range");
    return value;
}

static void add_character(Buf *out, uint32_t code)
{
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    buf_add(out, &(unsigned char){leads[more] | code >> 6 * more}, 1);
    while (more--)
        buf_add(out, &(unsigned char){0x80 | (code >> 6 * more & 0x3f)}, 1);
}

/* at is after the backslash. Gives the length of the rest, or 0 if it is no escape. */
static size_t read_escape(const char *at, bool bytes, Buf *out)
{
    static const char letters[] = "abfnrtv\\?\"'`", meanings[] = "\a\b\f\n\r\t\v\\?\"'`";
    const char *letter = *at ? strchr(letters, *at) : NULL;
    if (letter) {
        buf_add(out, &meanings[letter - letters], 1);
        return 1;
    }
    bool octal = *at >= '0' && *at <= '3';
    size_t count = octal                      ? 3
                   : *at == 'x' || *at == 'X' ? 2
                   : *at == 'u' && !bytes     ? 4
                   : *at == 'U' && !bytes     ? 8
                                              : 0;
    char digits[9] = {0};
    if (count)
        strncat(digits, at + !octal, count);
    if (!count || strspn(digits, octal ? "01234567" : DIGITS "abcdefABCDEF") != count)
        return 0;
    uint32_t code = (uint32_t)strtoul(digits, NULL, octal ? 8 : 16);
    if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return 0;
    if (bytes)
        buf_add(out, &(unsigned char){code}, 1);
    else
        add_character(out, code);
    return count + !octal;
}

static Value scan_quoted(Parser *parser, const char *quote, bool raw, bool bytes)
{
    size_t width = quote[1] == *quote && quote[2] == *quote ? 3 : 1;
    AUTO_BUF Buf text = {0};
    const char *at = quote + width;
    while (strncmp(at, quote, width) != 0) {
        bool escaped = *at == '\\' && !raw;
        size_t len = escaped ? read_escape(at + 1, bytes, &text) : 0;
        if (!*at || (width == 1 && (*at == '\n' || *at == '\r')) || (escaped && !len)) {
            parser_fail(parser, escaped ? at : quote,
                        escaped ? "not a valid escape" : "the string is not closed");
            return STRING_VALUE("", 0);
        }
        if (!escaped)
            buf_add(&text, at, 1);
        at += 1 + len;
    }
    parser->at = at + width;
    return value_of_buf(parser->eval, bytes ? CEL_BYTES : CEL_STRING, &text);
}

bool scan_literal(Parser *parser, Value *out)
{
    bool bytes = (scan_peek(parser) | ' ') == 'b';
    bool raw = (parser->at[bytes] | ' ') == 'r';
    const char *quote = parser->at + bytes + raw;
    if (*quote == '"' || *quote == '\'')
        *out = scan_quoted(parser, quote, raw, bytes);
    else if (scan_is_number(parser))
        *out = scan_number(parser);
    else if (scan_accept(parser, "true"))
        *out = BOOL_VALUE(true);
    else if (scan_accept(parser, "false"))
        *out = BOOL_VALUE(false);
    else if (scan_accept(parser, "null"))
        *out = (Value){.type = CEL_NULL};
    else
        return false;
    return true;
}
