#include "io/shared_body.h"

#include <event2/buffer.h>

struct SharedBody {
    size_t holds, len;
    char *bytes;
};

SharedBody *shared_body_new(Buf *bytes)
{
    SharedBody *body = NEW(SharedBody);
    body->holds = 1;
    body->len = bytes->len;
    body->bytes = xreallocarray(buf_take(bytes), body->len + 1, 1);
    return body;
}

void shared_body_release(SharedBody *body)
{
    if (!body || --body->holds > 0)
        return;
    free(body->bytes);
    free(body);
}

const char *shared_body_bytes(const SharedBody *body)
{
    return body->bytes;
}

size_t shared_body_len(const SharedBody *body)
{
    return body->len;
}

static void on_sent(const void *bytes, size_t len, void *body)
{
    (void)bytes, (void)len;
    shared_body_release(body);
}

void shared_body_append(SharedBody *body, struct evbuffer *out)
{
    if (body->len && evbuffer_add_reference(out, body->bytes, body->len, on_sent, body) == 0)
        body->holds++;
}
