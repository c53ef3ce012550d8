/* Values as text. */
#include "base/unicode.h"
#include "expr/value/value.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

bool text_is_utf8(const char *text, size_t len)
{
    uint32_t code;
    for (size_t at = 0, width; at < len; at += width)
        if (!(width = utf8_decode(text + at, len - at, &code)))
            return false;
    return true;
}

void double_write(Eval *eval, double real, bool plain, Buf *out)
{
    if (!isfinite(real)) {
        buf_adds(out, isnan(real) ? "NaN" : real > 0 ? "+Inf" : "-Inf");
        return;
    }
    char text[32];
    int decimals = -1;
    do
        snprintf(text, sizeof text, "%.*e", ++decimals, real);
    while (eval_spend(eval, 8) && strtod(text, NULL) != real);
    int exponent = (int)strtol(strchr(text, 'e') + 1, NULL, 10);
    if (plain || (exponent >= -4 && exponent < 6))
        buf_addf(out, "%.*f", MAX(decimals - exponent, 0), real);
    else
        buf_adds(out, text);
}

static void add_fraction(int64_t nanos, Buf *out)
{
    int digits = 9;
    for (; nanos && nanos % 10 == 0; nanos /= 10)
        digits--;
    if (nanos)
        buf_addf(out, ".%0*" PRId64, digits, nanos);
}

static void timestamp_write(Value timestamp, Buf *out)
{
    struct tm fields;
    gmtime_r(&(time_t){timestamp.integer}, &fields);
    buf_addf(out, "%04d-%02d-%02dT%02d:%02d:%02d", fields.tm_year + 1900, fields.tm_mon + 1,
             fields.tm_mday, fields.tm_hour, fields.tm_min, fields.tm_sec);
    add_fraction(timestamp.nanos, out);
    buf_adds(out, "Z");
}

bool value_write(Eval *eval, Value value, Buf *out)
{
    switch (value.type) {
    case CEL_BOOL:
        buf_adds(out, value.truth ? "true" : "false");
        return true;
    case CEL_INT:
        buf_addf(out, "%" PRId64, value.integer);
        return true;
    case CEL_UINT:
        buf_addf(out, "%" PRIu64, value.natural);
        return true;
    case CEL_DOUBLE:
        double_write(eval, value.real, false, out);
        return true;
    case CEL_TIMESTAMP:
        timestamp_write(value, out);
        return true;
    case CEL_DURATION:
        buf_addf(out, "%s%lld", value.integer < 0 ? "-" : "", llabs(value.integer / NANOS));
        add_fraction(llabs(value.integer % NANOS), out);
        buf_adds(out, "s");
        return true;
    default:
        if (!value_is_text(value) ||
            (value.type == CEL_BYTES && !text_is_utf8(value.text, value.len)))
            return false;
        buf_add(out, value.text, value.len);
        return true;
    }
}
