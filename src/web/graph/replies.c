#include "web/graph/replies.h"

#include "base/codec.h"
#include "base/digest.h"
#include "base/metrics.h"
#include "base/str.h"

#include <microhttpd.h>
#include <stdio.h>

typedef struct {
    SharedBody *body;
    char etag[sizeof(Digest) + sizeof "\"-gzip\""];
} Form;

struct GraphReply {
    TAILQ_ENTRY(GraphReply) link;
    char *key;
    Form plain, gzip;
};

static Metric built = {.name = "convoy_graph_replies_built_total",
                       .help = "Distinct replies that were built.",
                       .type = METRIC_COUNTER};

void graph_replies_init(GraphReplies *replies, size_t limit)
{
    *replies = (GraphReplies){.limit = limit};
    TAILQ_INIT(&replies->by_use);
}

GraphReply *graph_replies_find(GraphReplies *replies, const char *key)
{
    GraphReply *reply = map_get(&replies->by_key, key);
    if (reply) {
        TAILQ_REMOVE(&replies->by_use, reply, link);
        TAILQ_INSERT_HEAD(&replies->by_use, reply, link);
    }
    return reply;
}

static size_t size_of(const GraphReply *reply)
{
    return sizeof *reply + 2 * strlen(reply->key) + shared_body_len(reply->plain.body) +
           shared_body_len(reply->gzip.body);
}

static void discard(GraphReplies *replies, GraphReply *reply)
{
    replies->bytes -= size_of(reply);
    TAILQ_REMOVE(&replies->by_use, reply, link);
    map_remove(&replies->by_key, reply->key);
    shared_body_release(reply->plain.body);
    shared_body_release(reply->gzip.body);
    free(reply->key);
    free(reply);
}

GraphReply *graph_replies_add(GraphReplies *replies, const char *key, Buf *body)
{
    GraphReply *reply = NEW(GraphReply);
    reply->key = xstrdup(key);
    /* Of the content alone, so that every replica gives the same. */
    Digest digest = digest_of(buf_text(body), body->len);
    snprintf(reply->plain.etag, sizeof reply->plain.etag, "\"%s\"", digest.hex);
    snprintf(reply->gzip.etag, sizeof reply->gzip.etag, "\"%s-gzip\"", digest.hex);
    Buf packed = {0};
    gzip_compress(buf_text(body), body->len, &packed);
    reply->gzip.body = shared_body_new(&packed);
    reply->plain.body = shared_body_new(body);
    SERIES(built, NULL)->value++;

    replies->bytes += size_of(reply);
    for (GraphReply *oldest = TAILQ_LAST(&replies->by_use, GraphReplyList), *newer;
         oldest && replies->bytes > replies->limit; oldest = newer) {
        newer = TAILQ_PREV(oldest, GraphReplyList, link);
        discard(replies, oldest);
    }
    TAILQ_INSERT_HEAD(&replies->by_use, reply, link);
    map_put(&replies->by_key, key, reply);
    return reply;
}

void graph_replies_drop(GraphReplies *replies, const char *prefix)
{
    MAP_EACH (&replies->by_key, entry)
        if (str_starts(entry->key, prefix))
            discard(replies, entry->value);
    if (!replies->by_key.count)
        map_free(&replies->by_key);
}

void graph_reply_send(GraphReply *graph, const ServerRequest *request, ServerReply *reply)
{
    bool gzip = server_request_accepts_gzip(request);
    const Form *form = gzip ? &graph->gzip : &graph->plain;
    server_reply_header(reply, "ETag", form->etag);
    /* A cache on the way must ask each time, or it would delay a pause. */
    server_reply_header(reply, "Cache-Control", "no-cache");
    const char *known = server_request_header(request, "If-None-Match");
    if (known && (str_eq(known, "*") || str_contains(known, form->etag)))
        reply->status = MHD_HTTP_NOT_MODIFIED;
    else if (gzip)
        server_reply_header(reply, "Content-Encoding", "gzip");
    reply->shared = form->body;
}
