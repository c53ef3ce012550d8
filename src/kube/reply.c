#include "kube/reply.h"

#include "base/str.h"
#include "io/loop.h"

#define BYTES_AT_A_TIME (64 * KIB)

typedef struct {
    const Buf *body;
    size_t given, paused_at;
} Feed;

static size_t feed_parser(void *out, size_t room, void *context)
{
    Feed *feed = context;
    if (feed->given - feed->paused_at >= BYTES_AT_A_TIME) {
        Err cancelled; /* the caller's next wait tells of that */
        loop_let_others_run(&cancelled);
        feed->paused_at = feed->given;
    }
    size_t len = MIN(room, feed->body->len - feed->given);
    memcpy(out, feed->body->data + feed->given, len);
    feed->given += len;
    return len;
}

json_t *reply_parse(const Buf *body, Err *err)
{
    json_t *value =
        body->len > BYTES_AT_A_TIME
            ? json_load_callback(feed_parser, &(Feed){.body = body}, JSON_ALLOW_NUL, NULL)
            : NULL;
    return value ?: json_parse(body->data, body->len, err);
}
