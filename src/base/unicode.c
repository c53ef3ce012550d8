#include "base/unicode.h"

#include "base/bom.h"

#include <iconv.h>
#include <openssl/asn1.h>

size_t utf8_decode(const char *text, size_t len, uint32_t *code)
{
    unsigned long value = (unsigned char)*text;
    int width = value < 0x80 ? 1 : UTF8_getc((const unsigned char *)text, (int)MIN(len, 4), &value);
    *code = (uint32_t)value;
    return width > 0 && value <= 0x10ffff ? (size_t)width : 0;
}

static size_t valid_prefix(const char *text, size_t len)
{
    size_t at = 0, width;
    for (uint32_t code; at < len && (width = utf8_decode(text + at, len - at, &code));)
        at += width;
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

static Utf8Text from_utf16(const char *bytes, size_t len, Buf *storage)
{
    iconv_t converter = iconv_open("UTF-8", *bytes == '\xfe' ? "UTF-16BE" : "UTF-16LE");
    if ((intptr_t)converter == -1)
        return (Utf8Text){REPLACEMENT_CHARACTER, strlen(REPLACEMENT_CHARACTER), true};
    size_t left = len - 2, room = len / 2 * 3;
    char *in = (char *)bytes + 2, *out = buf_reserve(storage, room);
    bool repaired = false;
    while (iconv(converter, &in, &left, &out, &room) == (size_t)-1) {
        repaired = true;
        out = stpcpy(out, REPLACEMENT_CHARACTER);
        room -= strlen(REPLACEMENT_CHARACTER);
        in += MIN(left, 2);
        left -= MIN(left, 2);
    }
    iconv_close(converter);
    buf_resize(storage, (size_t)(out - storage->data));
    return (Utf8Text){storage->data, storage->len, repaired};
}

Utf8Text utf8_from_file(const char *bytes, size_t len, Buf *storage)
{
    if (len >= 2 && (memcmp(bytes, "\xfe\xff", 2) == 0 || memcmp(bytes, "\xff\xfe", 2) == 0))
        return from_utf16(bytes, len, storage);
    size_t mark = bom_length(bytes, len);
    bytes = len ? bytes + mark : "";
    len -= mark;
    if (valid_prefix(bytes, len) == len)
        return (Utf8Text){bytes, len, false};
    utf8_repair(bytes, len, storage);
    return (Utf8Text){buf_text(storage), storage->len, true};
}
