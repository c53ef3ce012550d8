/* An HTTP server on the event loop, for small requests from strangers. A connection carries one
 * request. TLS is left to whatever stands in front. */
#pragma once

#include "base/buf.h"
#include "base/err.h"
#include "base/time.h"

typedef struct HttpServer HttpServer;

/* Borrowed for the call of the handler. */
typedef struct {
    const char *method; /* "GET" or "POST"; others are refused */
    const char *path;   /* without the query, and still escaped */
    const char *body;
    size_t body_len;
    const struct evkeyvalq *headers;
} ServerRequest;

typedef struct {
    int status;               /* default 200 */
    const char *content_type; /* default plain text */
    Buf body;
} ServerReply;

/* Runs on the loop, outside any task, so it must not wait. */
typedef void ServerHandler(void *context, const ServerRequest *request, ServerReply *reply);

typedef struct {
    const char *address; /* "HOST:PORT", "[IPV6]:PORT" or ":PORT"; port 0 takes any */
    ServerHandler *handler;
    void *context;
    size_t body_limit;       /* default 4 MiB */
    size_t connection_limit; /* past it the oldest is closed; default 64 */
    Millis time_limit;       /* for a connection's whole life; default 15 seconds */
} ServerOptions;

HttpServer *http_server_start(const ServerOptions *options, Err *err);
int http_server_port(const HttpServer *server);
void http_server_stop(HttpServer *server);

/* The name is in any case. NULL if absent. */
const char *server_request_header(const ServerRequest *request, const char *name);
