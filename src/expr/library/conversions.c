/* The functions that are named for types. */
#include "base/str.h"
#include "expr/library/library.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>

static Value cannot(const Call *call)
{
    return value_error(call->eval, "this %s cannot be converted to %s",
                       type_name(call->args[0].type), call->name);
}

static Value parse_number(const Call *call, ValueType type)
{
    Value from = call->args[0], out = {.type = type};
    AUTO_FREE char *text = xstrndup(from.text, from.len);
    char *end;
    errno = 0;
    if (type == CEL_DOUBLE)
        out.real = strtod(text, &end);
    else if (type == CEL_INT)
        out.integer = strtoll(text, &end, 10);
    else
        out.natural = strtoull(text, &end, 10);
    bool in_range = errno == 0 || (type == CEL_DOUBLE && isfinite(out.real));
    /* libc skips white space, and wraps a negative number around. */
    bool begins_well =
        type == CEL_UINT ? isdigit((unsigned char)*text) : isgraph((unsigned char)*text);
    return in_range && begins_well && (size_t)(end - text) == from.len ? out : cannot(call);
}

static Value to_int(const Call *call)
{
    Value from = call->args[0];
    if (from.type == CEL_STRING)
        return parse_number(call, CEL_INT);
    if (from.type == CEL_DOUBLE)
        return fabs(from.real) < 0x1p63 ? INT_VALUE((int64_t)from.real) : cannot(call);
    return from.type == CEL_UINT && from.natural > INT64_MAX ? cannot(call)
                                                             : INT_VALUE(from.integer);
}

static Value to_uint(const Call *call)
{
    Value from = call->args[0];
    if (from.type == CEL_STRING)
        return parse_number(call, CEL_UINT);
    if (from.type == CEL_DOUBLE)
        return from.real >= 0 && from.real < 0x1p64 ? UINT_VALUE((uint64_t)from.real)
                                                    : cannot(call);
    return from.type == CEL_INT && from.integer < 0 ? cannot(call) : UINT_VALUE(from.natural);
}

static Value to_double(const Call *call)
{
    Value from = call->args[0];
    return from.type == CEL_STRING ? parse_number(call, CEL_DOUBLE)
                                   : DOUBLE_VALUE(value_as_double(from));
}

static Value to_bool(const Call *call)
{
    static const char *const words[] = {"0",     "1",    "f",     "t",    "F",     "T",
                                        "false", "true", "False", "True", "FALSE", "TRUE"};
    Value from = call->args[0];
    for (size_t i = 0; i < COUNT(words); i++)
        if (value_compare(from, STRING_VALUE(words[i], strlen(words[i]))) == 0)
            return BOOL_VALUE(i % 2 == 1);
    return from.type == CEL_BOOL ? from : cannot(call);
}

static Value to_string(const Call *call)
{
    AUTO_BUF Buf text = {0};
    return value_write(call->eval, call->args[0], &text)
               ? value_of_buf(call->eval, CEL_STRING, &text)
               : cannot(call);
}

static Value to_bytes(const Call *call)
{
    return (Value){CEL_BYTES, .len = call->args[0].len, .text = call->args[0].text};
}

static Value type_of(const Call *call)
{
    return (Value){CEL_TYPE, .denoted = call->args[0].type};
}

static Value itself(const Call *call)
{
    return call->args[0];
}

const Function conversion_functions[] = {
    {"int", "i u d s T D", to_int},
    {"uint", "i u d s", to_uint},
    {"double", "i u d s", to_double},
    {"bool", "b s", to_bool},
    {"string", "b i u d s y T D", to_string},
    {"bytes", "s y", to_bytes},
    {"type", "*", type_of},
    {"dyn", "*", itself},
    {0},
};
