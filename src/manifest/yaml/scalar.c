#include "manifest/yaml/scalar.h"

#include "base/str.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#define DIGITS "0123456789"
#define STANDARD_TAG "tag:yaml.org,2002:"

static bool resolve_word(const char *text, size_t len, Scalar *out)
{
    static const struct {
        const char *spellings;
        Scalar value;
    } words[] = {
        {" y Y yes Yes YES true True TRUE on On ON ", {.type = SCALAR_BOOL, .integer = 1}},
        {" n N no No NO false False FALSE off Off OFF ", {.type = SCALAR_BOOL}},
        {" ~ null Null NULL ", {.type = SCALAR_NULL}},
        {" .nan .NaN .NAN ", {.type = SCALAR_FLOAT, .real = NAN}},
        {" .inf .Inf .INF +.inf +.Inf +.INF ", {.type = SCALAR_FLOAT, .real = INFINITY}},
        {" -.inf -.Inf -.INF ", {.type = SCALAR_FLOAT, .real = -INFINITY}},
    };
    enum { LONGEST_WORD = 5 };
    if (len > LONGEST_WORD || !strchr("yYnNtTfFoO~.+-", text[0]) || memchr(text, ' ', len))
        return false;
    char spaced[LONGEST_WORD + 3] = " ";
    memcpy(spaced + 1, text, len);
    spaced[len + 1] = ' ';
    for (size_t i = 0; i < COUNT(words); i++) {
        if (strstr(words[i].spellings, spaced)) {
            *out = words[i].value;
            return true;
        }
    }
    return false;
}

static bool read_magnitude(const char *digits, unsigned base, uint64_t *out)
{
    *out = 0;
    for (const char *at = digits; *at; at++) {
        int c = tolower((unsigned char)*at);
        unsigned digit = isdigit(c) ? (unsigned)(c - '0') : isxdigit(c) ? c - 'a' + 10U : base;
        if (digit >= base || *out > (UINT64_MAX - digit) / base)
            return false;
        *out = *out * base + digit;
    }
    return *digits != '\0';
}

static const char *skip_sign(const char *text)
{
    return text + (*text == '+' || *text == '-');
}

/* Moves *digits past a base prefix. A bare leading zero means octal. */
static unsigned read_base(const char **digits)
{
    if (**digits != '0')
        return 10;
    int letter = tolower((unsigned char)(*digits)[1]);
    if (letter != 'x' && letter != 'o' && letter != 'b')
        return 8;
    *digits += 2;
    return letter == 'x' ? 16 : letter == 'o' ? 8 : 2;
}

static bool resolve_integer(const char *text, Scalar *out)
{
    const char *sign = text, *digits = skip_sign(text);
    unsigned base = read_base(&digits);
    if (str_starts(text, "0b")) { /* kubectl also takes a sign after this prefix */
        sign = digits;
        digits = skip_sign(digits);
    }
    uint64_t magnitude;
    if (!read_magnitude(digits, base, &magnitude))
        return false;
    bool negative = *sign == '-';
    if (magnitude <= (uint64_t)INT64_MAX + negative)
        *out =
            (Scalar){.type = SCALAR_INT, .integer = (int64_t)(negative ? -magnitude : magnitude)};
    else if (skip_sign(sign) == sign)
        *out = (Scalar){.type = SCALAR_UNSIGNED, .real = (double)magnitude};
    else
        return false;
    return true;
}

static bool resolve_float(const char *text, Scalar *out)
{
    if (text[strspn(text, DIGITS "+-.eE")]) /* strtod would take hex and words too */
        return false;
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end || isinf(value))
        return false;
    *out = (Scalar){.type = SCALAR_FLOAT, .real = value};
    return true;
}

static bool underscores_join_digits(const char *text)
{
    for (const char *at = strchr(text, '_'); at; at = strchr(at + 1, '_'))
        if (!isdigit((unsigned char)at[-1]) || !isdigit((unsigned char)at[1]))
            return false;
    return true;
}

static bool resolve_number(const char *text, size_t len, Scalar *out)
{
    if (!strchr(DIGITS "+-.", text[0]))
        return false;
    if (!memchr(text, '_', len))
        return resolve_integer(text, out) || resolve_float(text, out);
    if (text[0] == '.' && !underscores_join_digits(text))
        return false;
    AUTO_FREE char *bare = xcalloc(len + 1, 1);
    for (size_t from = 0, to = 0; from < len; from++)
        if (text[from] != '_')
            bare[to++] = text[from];
    return resolve_integer(bare, out) || resolve_float(bare, out);
}

Scalar scalar_resolve(const char *text, size_t len)
{
    Scalar scalar = {.type = len ? SCALAR_STRING : SCALAR_NULL};
    if (len && strlen(text) == len && !resolve_word(text, len, &scalar))
        resolve_number(text, len, &scalar);
    return scalar;
}

static bool starts_with_date(const char *text)
{
    struct tm parts = {0};
    const char *rest = strspn(text, DIGITS) == 4 ? strptime(text, "%Y-%m-%d", &parts) : NULL;
    return rest && strchr("Tt ", *rest);
}

bool scalar_resolve_tagged(const char *tag, const char *text, size_t len, Scalar *out)
{
    const char *name = str_starts(tag, STANDARD_TAG) ? tag + strlen(STANDARD_TAG) : "";
    *out = scalar_resolve(text, len);
    if (str_eq(name, "null"))
        return out->type == SCALAR_NULL;
    if (str_eq(name, "bool"))
        return out->type == SCALAR_BOOL;
    if (str_eq(name, "int"))
        return out->type == SCALAR_INT || out->type == SCALAR_UNSIGNED;
    if (str_eq(name, "float")) {
        if (out->type == SCALAR_INT)
            *out = (Scalar){.type = SCALAR_FLOAT, .real = (double)out->integer};
        return out->type == SCALAR_FLOAT;
    }
    *out = (Scalar){.type = SCALAR_STRING};
    return !str_eq(name, "timestamp") || starts_with_date(text);
}

typedef struct {
    char text[32]; /* "1.25e+03" */
    int decimals, exponent;
} Scientific;

/* The fewest digits that read back as the same double, or the same float. */
static Scientific shortest(double value, bool single)
{
    Scientific out = {0};
    for (;; out.decimals++) {
        snprintf(out.text, sizeof out.text, "%.*e", out.decimals, value);
        if (single ? strtof(out.text, NULL) == (float)value : strtod(out.text, NULL) == value)
            break;
    }
    out.exponent = (int)strtol(out.text + strcspn(out.text, "e") + 1, NULL, 10);
    return out;
}

static json_t *float_to_json(double value)
{
    if (value != trunc(value) || fabs(value) >= 0x1p63)
        return json_real(value);
    if (fabs(value) <= 0x1p53)
        return json_integer((json_int_t)value);
    /* Go prints the shortest digits and pads them with zeros; that is not the exact value. */
    Scientific form = shortest(fabs(value), false);
    json_int_t whole = 0;
    for (const char *at = form.text; *at != 'e'; at++)
        if (*at != '.')
            whole = whole * 10 + (*at - '0');
    for (int i = form.decimals; i < form.exponent; i++)
        whole *= 10;
    return json_integer(value < 0 ? -whole : whole);
}

json_t *scalar_to_json(Scalar scalar, const char *text, size_t len)
{
    switch (scalar.type) {
    case SCALAR_STRING:
        return json_stringn(text, len);
    case SCALAR_NULL:
        return json_null();
    case SCALAR_BOOL:
        return json_boolean(scalar.integer);
    case SCALAR_INT:
        return json_integer(scalar.integer);
    default:
        return isfinite(scalar.real) ? float_to_json(scalar.real) : NULL;
    }
}

/* kubectl spells a float key in single precision. */
static void add_float_key(float value, Buf *out)
{
    if (!isfinite(value)) {
        buf_adds(out, isnan(value) ? ".nan" : value < 0 ? "-.inf" : ".inf");
        return;
    }
    Scientific form = shortest(value, true);
    if (form.exponent < -4 || form.exponent >= 6)
        buf_adds(out, form.text);
    else
        buf_addf(out, "%.*f", MAX(form.decimals - form.exponent, 0), (double)value);
}

bool scalar_to_key(Scalar scalar, const char *text, size_t len, Buf *out)
{
    switch (scalar.type) {
    case SCALAR_STRING:
        buf_add(out, text, len);
        return true;
    case SCALAR_BOOL:
        buf_adds(out, scalar.integer ? "true" : "false");
        return true;
    case SCALAR_INT:
        buf_addf(out, "%" PRId64, scalar.integer);
        return true;
    case SCALAR_FLOAT:
        add_float_key((float)scalar.real, out);
        return true;
    default:
        return false;
    }
}
