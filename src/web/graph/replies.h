/* Graph replies, each built once and then shared by all who get it, with its ETag and gzip form. */
#pragma once

#include "base/map.h"
#include "io/server.h"

#include <sys/queue.h>

typedef struct GraphReply GraphReply;

/* Past its limit of bytes, the reply that was used longest ago goes. */
typedef struct {
    Map by_key;
    TAILQ_HEAD(GraphReplyList, GraphReply) by_use;
    size_t bytes, limit;
} GraphReplies;

void graph_replies_init(GraphReplies *replies, size_t limit);
/* NULL if it has to be built. A reply lasts until the next add or drop. */
GraphReply *graph_replies_find(GraphReplies *replies, const char *key);
/* Takes the body. */
GraphReply *graph_replies_add(GraphReplies *replies, const char *key, Buf *body) NEVER_NULL;
/* Those whose key starts with prefix; "" frees everything. */
void graph_replies_drop(GraphReplies *replies, const char *prefix);

/* Answers with the form that the request accepts, or with 304 if the client has it. */
void graph_reply_send(GraphReply *graph, const ServerRequest *request, ServerReply *reply);
