/* An HTTP server on the event loop, for small requests from strangers. Every request has a deadline
 * and a size limit, so that no client holds up another. TLS is left to whatever stands in front. */
#pragma once

#include "base/buf.h"
#include "base/err.h"
#include "base/time.h"
#include "io/shared_body.h"

typedef struct HttpServer HttpServer;

typedef struct {
    const char *name, *value; /* decoded */
    size_t len;               /* of value, which may hold a NUL */
} ServerParam;

/* Borrowed for the call of the handler. */
typedef struct {
    const char *method; /* "GET" or "POST"; others are refused, unless any_method is set */
    const char *path;   /* without the query, and still escaped */
    const char *body;
    size_t body_len;
    const ServerParam *params; /* of the query, in order */
    size_t param_count;
    struct MHD_Connection *connection;
} ServerRequest;

/* The server leaves the body out for HEAD, 204 and 304. */
typedef struct {
    int status;               /* default 200 */
    const char *content_type; /* default plain text */
    Buf body;
    SharedBody *shared; /* sent in place of body, without a copy; the server takes its own hold */
    Buf headers;        /* see server_reply_header */
} ServerReply;

/* Runs on the loop, outside any task, so it must not wait; but see may_wait. */
typedef void ServerHandler(void *context, const ServerRequest *request, ServerReply *reply);

typedef struct {
    const char *address; /* "HOST:PORT", "[IPV6]:PORT" or ":PORT"; port 0 takes any */
    const char *socket;  /* in its place, the path of a Unix socket */
    ServerHandler *handler;
    void *context;
    size_t header_limit; /* with the request line; default 16 KiB, which each connection takes */
    size_t body_limit;   /* default 4 MiB */
    /* Past it the one that was quiet for longest is closed. Default 64, and never more than leaves
     * half of the process's descriptors free. */
    size_t connection_limit;
    Millis time_limit; /* to send a request and take its reply; default 15 seconds */
    Millis
        keep_alive; /* how long to wait for another request line; by default a connection has one */
    bool any_method; /* pass on HEAD, OPTIONS, PUT, PATCH and DELETE too */
    /* Runs each handler in a task, which is cancelled when the client goes or the server stops. Its
     * time does not count, and its connection is never closed to make room: instead a request gets
     * 503 while connection_limit handlers are running. */
    bool may_wait;
} ServerOptions;

HttpServer *http_server_start(const ServerOptions *options, Err *err);
int http_server_port(const HttpServer *server);
/* "HOST:PORT" for the log: the host as it was given, and the port that was taken. */
const char *http_server_address(const HttpServer *server);
/* From a task, even a cancelled one. Cancels and joins the handlers, and gives the replies that are
 * under way two seconds to leave. */
void http_server_stop(HttpServer *server);

/* The name is in any case. NULL if absent. */
const char *server_request_header(const ServerRequest *request, const char *name);
/* Whether its Accept-Encoding allows that. */
bool server_request_accepts_gzip(const ServerRequest *request);
/* The last of that name, as the cluster-version-operator appends its own to the URL it was given.
 * An absent one is empty, and has no name. */
ServerParam server_request_param(const ServerRequest *request, const char *name);
/* The error of both Cincinnati and FleetLock: {"kind", "value"}. */
void server_reply_error(ServerReply *reply, int status, const char *kind, const char *value);
/* Copies both. A value that is empty or holds a line break is dropped. */
void server_reply_header(ServerReply *reply, const char *name, const char *value);
