#include "io/shared_body.h"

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

SharedBody *shared_body_hold(SharedBody *body)
{
    body->holds++;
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
