#include "manifest/yaml/unicode.h"

#include <string.h>

static bool is_surrogate(uint32_t code)
{
    return code >= 0xd800 && code <= 0xdfff;
}

size_t utf8_decode(const char *text, size_t len, uint32_t *code)
{
    const unsigned char *bytes = (const unsigned char *)text;
    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    size_t width = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || width > len)
        return 0;
    *code &= 0xffU >> (width + 1);
    for (size_t i = 1; i < width; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3fU);
    }
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    return *code >= least[width] && *code <= 0x10ffff && !is_surrogate(*code) ? width : 0;
}

static void utf8_encode(uint32_t code, Buf *out)
{
    static const unsigned char lead[] = {[1] = 0, [2] = 0xc0, [3] = 0xe0, [4] = 0xf0};
    size_t width = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    unsigned char bytes[4];
    for (size_t i = width - 1; i > 0; i--, code >>= 6)
        bytes[i] = 0x80 | (code & 0x3f);
    bytes[0] = (unsigned char)(lead[width] | code);
    buf_add(out, bytes, width);
}

static size_t valid_prefix(const char *text, size_t len)
{
    size_t at = 0;
    while (at < len) {
        uint32_t code;
        size_t width = (unsigned char)text[at] < 0x80 ? 1 : utf8_decode(text + at, len - at, &code);
        if (width == 0)
            break;
        at += width;
    }
    return at;
}

void utf8_repair(const char *text, size_t len, Buf *out)
{
    for (size_t at = 0; at < len; at++) {
        size_t valid = valid_prefix(text + at, len - at);
        buf_add(out, text + at, valid);
        at += valid;
        if (at < len)
            buf_adds(out, REPLACEMENT_CHARACTER);
    }
}

static uint32_t utf16_unit(const char *at, bool big_endian)
{
    return (uint32_t)(unsigned char)at[!big_endian] << 8 | (unsigned char)at[big_endian];
}

/* False if something had to be replaced. */
static bool utf16_convert(const char *bytes, size_t len, bool big_endian, Buf *out)
{
    bool intact = len % 2 == 0;
    for (size_t at = 0; at + 2 <= len; at += 2) {
        uint32_t code = utf16_unit(bytes + at, big_endian);
        uint32_t next = at + 4 <= len ? utf16_unit(bytes + at + 2, big_endian) : 0;
        if ((code & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (next & 0x3ff));
            at += 2;
        } else if (is_surrogate(code)) {
            code = 0xfffd;
            intact = false;
        }
        utf8_encode(code, out);
    }
    if (len % 2)
        buf_adds(out, REPLACEMENT_CHARACTER);
    return intact;
}

static bool has_mark(const char *bytes, size_t len, const char *mark)
{
    return len >= strlen(mark) && memcmp(bytes, mark, strlen(mark)) == 0;
}

Utf8Text utf8_from_file(const char *bytes, size_t len, Buf *storage)
{
    bool big_endian = has_mark(bytes, len, "\xfe\xff");
    if (big_endian || has_mark(bytes, len, "\xff\xfe")) {
        bool intact = utf16_convert(bytes + 2, len - 2, big_endian, storage);
        return (Utf8Text){buf_text(storage), storage->len, !intact};
    }
    if (has_mark(bytes, len, "\xef\xbb\xbf")) {
        bytes += 3;
        len -= 3;
    }
    if (valid_prefix(bytes, len) == len)
        return (Utf8Text){len ? bytes : "", len, false};
    utf8_repair(bytes, len, storage);
    return (Utf8Text){buf_text(storage), storage->len, true};
}
