#include "base/buf.h"

#include <ctype.h>
#include <string.h>

char *buf_reserve(Buf *buf, size_t len)
{
    if (buf->capacity - buf->len <= len) {
        buf->capacity = MAX(buf->len + len + 1, buf->capacity * 2 + 32);
        buf->data = xreallocarray(buf->data, buf->capacity, 1);
        buf->data[buf->len] = '\0';
    }
    return buf->data + buf->len;
}

void buf_resize(Buf *buf, size_t len)
{
    buf->len = len;
    if (buf->data)
        buf->data[len] = '\0';
}

void buf_add(Buf *buf, const void *bytes, size_t len)
{
    if (len == 0)
        return;
    memcpy(buf_reserve(buf, len), bytes, len);
    buf_resize(buf, buf->len + len);
}

void buf_adds(Buf *buf, const char *text)
{
    buf_add(buf, text, strlen(text));
}

void buf_addf(Buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvasprintf(format, args);
    va_end(args);
    buf_adds(buf, text);
}

void buf_add_url_escaped(Buf *buf, const char *text)
{
    for (; *text; text++) {
        if (isalnum((unsigned char)*text) || strchr("-._~", *text))
            buf_add(buf, text, 1);
        else
            buf_addf(buf, "%%%02X", (unsigned char)*text);
    }
}

void buf_drop_front(Buf *buf, size_t len)
{
    if (len == 0)
        return;
    memmove(buf->data, buf->data + len, buf->len - len);
    buf_resize(buf, buf->len - len);
}

const char *buf_text(const Buf *buf)
{
    return buf->data ? buf->data : "";
}

char *buf_take(Buf *buf)
{
    char *text = xreallocarray(buf->data, buf->len + 1, 1);
    text[buf->len] = '\0';
    *buf = (Buf){0};
    return text;
}

void buf_free(Buf *buf)
{
    free(buf->data);
    *buf = (Buf){0};
}
