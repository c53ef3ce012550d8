#include "base/codec.h"

#include <limits.h>
#include <openssl/evp.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

enum { GZIP_WINDOW_BITS = 15 + 16, GZIP_FAST_LEVEL = 3 };

void base64_encode(const void *bytes, size_t len, Buf *out)
{
    unsigned char *room = (unsigned char *)buf_reserve(out, (len + 2) / 3 * 4);
    buf_resize(out, out->len + (size_t)EVP_EncodeBlock(room, bytes, (int)len));
}

bool base64_decode(const char *text, Buf *out)
{
    AUTO_BUF Buf joined = {0};
    while (*text) {
        size_t line = strcspn(text, "\r\n");
        buf_add(&joined, text, line);
        text += line + (text[line] != '\0');
    }
    text = buf_text(&joined);
    size_t digits =
        strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/");
    size_t padding = strspn(text + digits, "=");
    if (digits + padding != joined.len || joined.len % 4 || padding > 2 || joined.len > INT_MAX)
        return false;
    unsigned char *room = (unsigned char *)buf_reserve(out, joined.len);
    int len = EVP_DecodeBlock(room, (const unsigned char *)text, (int)joined.len);
    buf_resize(out, out->len + (len < 0 ? 0 : (size_t)len - padding));
    return len >= 0;
}

void gzip_compress(const void *bytes, size_t len, Buf *out)
{
    z_stream stream = {.next_in = bytes, .avail_in = (uInt)len};
    if (deflateInit2(&stream, GZIP_FAST_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, 8, 0) != Z_OK)
        abort();
    stream.avail_out = (uInt)deflateBound(&stream, len);
    stream.next_out = (Bytef *)buf_reserve(out, stream.avail_out);
    if (deflate(&stream, Z_FINISH) != Z_STREAM_END)
        abort();
    buf_resize(out, out->len + stream.total_out);
    deflateEnd(&stream);
}

bool gzip_expand(const void *bytes, size_t len, size_t limit, Buf *out, Err *err)
{
    z_stream stream = {.next_in = bytes, .avail_in = (uInt)len};
    if (inflateInit2(&stream, GZIP_WINDOW_BITS) != Z_OK)
        abort();
    size_t start = out->len;
    int status = Z_OK;
    while (status == Z_OK && stream.total_out <= limit) {
        stream.avail_out = 16 * KIB;
        stream.next_out = (Bytef *)buf_reserve(out, stream.avail_out);
        status = inflate(&stream, Z_NO_FLUSH);
        buf_resize(out, start + stream.total_out);
    }
    inflateEnd(&stream);
    if (out->len - start > limit)
        return err_set(err, "expands to more than %zu bytes", limit);
    return status == Z_STREAM_END || err_set(err, "damaged gzip data");
}
