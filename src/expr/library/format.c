/* "%s of %d".format([a, b]) */
#include "expr/library/library.h"

#include <math.h>
#include <string.h>

enum { DEFAULT_PRECISION = 6, MOST_PRECISION = 100 };

static bool write_any(Eval *eval, Value value, Buf *out);

static bool write_collection(Eval *eval, Value value, Buf *out)
{
    const Value *pairs = value.type == CEL_MAP ? map_pairs(eval, value) : NULL;
    buf_adds(out, pairs ? "{" : "[");
    for (size_t i = 0; i < value.len; i++) {
        buf_adds(out, i ? ", " : "");
        if (pairs && write_any(eval, pairs[2 * i], out))
            buf_adds(out, ": ");
        if (!write_any(eval, pairs ? pairs[2 * i + 1] : list_item(value, i), out))
            return false;
    }
    buf_adds(out, pairs ? "}" : "]");
    return true;
}

static bool write_any(Eval *eval, Value value, Buf *out)
{
    if (!eval_spend(eval, 2 + (value_is_text(value) ? value.len / BYTES_PER_UNIT : 0)))
        return false;
    if (value.type == CEL_LIST || value.type == CEL_MAP) {
        if (!eval_enter(eval))
            return false;
        bool written = write_collection(eval, value, out);
        eval_leave(eval);
        return written;
    }
    if (value.type == CEL_NULL || value.type == CEL_TYPE)
        buf_adds(out, value.type == CEL_NULL ? "null" : type_name(value.denoted));
    else if (value.type == CEL_DOUBLE && isinf(value.real))
        buf_adds(out, value.real > 0 ? "Infinity" : "-Infinity");
    else if (value.type == CEL_DOUBLE)
        double_write(eval, value.real, true, out);
    else
        return value_write(eval, value, out);
    return true;
}

static void write_digits(uint64_t number, unsigned base, const char *digits, Buf *out)
{
    if (number >= base)
        write_digits(number / base, base, digits, out);
    buf_add(out, &digits[number % base], 1);
}

static bool write_in_base(Eval *eval, char verb, Value value, Buf *out)
{
    const char *digits = verb == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    unsigned base = verb == 'b' ? 2 : verb == 'o' ? 8 : 16;
    if (base == 16 && value_is_text(value) && eval_spend(eval, 2 * value.len / BYTES_PER_UNIT)) {
        for (size_t i = 0; i < value.len; i++)
            buf_add(out, (char[]){digits[value.text[i] >> 4 & 15], digits[value.text[i] & 15]}, 2);
        return true;
    }
    if (base == 2 && value.type == CEL_BOOL)
        value = UINT_VALUE(value.truth);
    if (value.type != CEL_INT && value.type != CEL_UINT)
        return false;
    bool negative = value.type == CEL_INT && value.integer < 0;
    buf_adds(out, negative ? "-" : "");
    write_digits(negative ? -value.natural : value.natural, base, digits, out);
    return true;
}

static bool write_clause(Eval *eval, char verb, int precision, Value value, Buf *out)
{
    if (verb == 's')
        return write_any(eval, value, out);
    if (strchr("boxX", verb))
        return write_in_base(eval, verb, value, out);
    if (!value_is_number(value))
        return false;
    double real = value_as_double(value);
    if (verb == 'd' || !isfinite(real))
        return write_any(eval, value, out);
    buf_addf(out, verb == 'f' ? "%.*f" : "%.*e", precision, real);
    return true;
}

Value string_format(const Call *call)
{
    Eval *eval = call->eval;
    Value list = call->args[1];
    const char *at = call->args[0].text, *end = at + call->args[0].len;
    AUTO_BUF Buf out = {0};
    for (size_t used = 0; at < end; at++) {
        if (*at != '%' || (++at < end && *at == '%')) {
            buf_add(&out, at, 1);
            continue;
        }
        int precision = DEFAULT_PRECISION;
        if (at < end && *at == '.')
            for (precision = 0, at++; at < end && *at >= '0' && *at <= '9'; at++)
                precision = MIN(precision * 10 + (*at - '0'), MOST_PRECISION + 1);
        if (at == end || !*at || !strchr("sdfeboxX", *at) || precision > MOST_PRECISION)
            return value_error(eval, "clause %zu of the format is not valid", used + 1);
        if (used == list.len)
            return value_error(eval, "the format has more clauses than values");
        Value value = list_item(list, used++);
        if (!eval_spend(eval, 8) || !write_clause(eval, *at, precision, value, &out))
            return value_error(eval, "%%%c does not take this %s", *at, type_name(value.type));
    }
    return value_of_buf(eval, CEL_STRING, &out);
}
