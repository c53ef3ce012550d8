#include "io/server.h"

#include "base/str.h"
#include "io/loop.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <netdb.h>

#define HEADERS_LIMIT (16 * KIB)
#define SWEEP_INTERVAL ((Millis)250)

/* evhttp limits only the silence on a connection, and tells nobody when one ends. So each is held
 * here too, until evhttp has let go of it. */
typedef struct Connection {
    TAILQ_ENTRY(Connection) link;
    struct bufferevent *stream;
    Millis opened_at;
} Connection;

struct HttpServer {
    ServerOptions options;
    struct evhttp *http;
    struct event *sweeper;
    TAILQ_HEAD(, Connection) connections; /* the newest first */
    int port;
};

static bool is_open(const Connection *connection)
{
    bufferevent_event_cb on_event = NULL;
    bufferevent_getcb(connection->stream, NULL, NULL, &on_event, NULL);
    return on_event != NULL;
}

/* Ends the connections that are too old, and all but the newest `room` of the rest. */
static void sweep(HttpServer *server, size_t room)
{
    Millis oldest = clock_steady() - server->options.time_limit;
    for (Connection *connection = TAILQ_FIRST(&server->connections), *next; connection;
         connection = next) {
        next = TAILQ_NEXT(connection, link);
        if (is_open(connection) && connection->opened_at > oldest && room > 0) {
            room--;
            continue;
        }
        if (is_open(connection))
            shutdown(bufferevent_getfd(connection->stream), SHUT_RDWR);
        TAILQ_REMOVE(&server->connections, connection, link);
        bufferevent_decref(connection->stream);
        free(connection);
    }
}

static void on_sweep_time(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    HttpServer *server = context;
    sweep(server, server->options.connection_limit);
    if (!TAILQ_EMPTY(&server->connections))
        loop_set_timer(server->sweeper, SWEEP_INTERVAL);
}

static struct bufferevent *on_connection(struct event_base *base, void *context)
{
    HttpServer *server = context;
    sweep(server, server->options.connection_limit - 1);
    Connection *connection = NEW(Connection);
    /* Were evhttp to close the socket while this is held, libevent would go on watching its number,
     * and miss the next file to get it. */
    connection->stream = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
    connection->opened_at = clock_steady();
    bufferevent_incref(connection->stream);
    TAILQ_INSERT_HEAD(&server->connections, connection, link);
    if (!evtimer_pending(server->sweeper, NULL))
        loop_set_timer(server->sweeper, SWEEP_INTERVAL);
    return connection->stream;
}

static void on_request(struct evhttp_request *exchange, void *context)
{
    const HttpServer *server = context;
    struct evbuffer *input = evhttp_request_get_input_buffer(exchange);
    ServerRequest request = {
        .method = evhttp_request_get_command(exchange) == EVHTTP_REQ_POST ? "POST" : "GET",
        .path = str_or(evhttp_uri_get_path(evhttp_request_get_evhttp_uri(exchange)), "/"),
        .body_len = evbuffer_get_length(input),
        .headers = evhttp_request_get_input_headers(exchange)};
    request.body = request.body_len ? (const char *)evbuffer_pullup(input, -1) : "";
    ServerReply reply = {.status = HTTP_OK, .content_type = "text/plain; charset=utf-8"};
    server->options.handler(server->options.context, &request, &reply);

    struct evkeyvalq *headers = evhttp_request_get_output_headers(exchange);
    evhttp_add_header(headers, "Content-Type", reply.content_type);
    evhttp_add_header(headers, "Connection", "close");
    evbuffer_add(evhttp_request_get_output_buffer(exchange), buf_text(&reply.body), reply.body.len);
    buf_free(&reply.body);
    evhttp_send_reply(exchange, reply.status, NULL, NULL);
}

static struct evconnlistener *listen_at(const char *address, Err *err)
{
    const char *colon = strrchr(address, ':');
    int64_t port;
    if (!colon || !str_to_int(colon + 1, &port) || port < 0 || port > UINT16_MAX) {
        err_input(err, "not HOST:PORT or :PORT");
        return NULL;
    }
    size_t brackets = address[0] == '[' && colon[-1] == ']';
    AUTO_FREE char *host = xstrndup(address + brackets, (size_t)(colon - address) - 2 * brackets);
    struct addrinfo hints = {.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM}, *found;
    int code = getaddrinfo(str_or(host, NULL), colon + 1, &hints, &found);
    if (code != 0) {
        err_input(err, "%s", gai_strerror(code));
        return NULL;
    }
    struct evconnlistener *listener = evconnlistener_new_bind(
        loop_base(), NULL, NULL, LEV_OPT_REUSEABLE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_CLOSE_ON_FREE,
        -1, found->ai_addr, (int)found->ai_addrlen);
    if (!listener)
        err_set(err, "%s", strerror(errno));
    freeaddrinfo(found);
    return listener;
}

static int port_of(struct evconnlistener *listener)
{
    struct sockaddr_storage address = {0};
    socklen_t len = sizeof address;
    char port[NI_MAXSERV] = "0";
    getsockname(evconnlistener_get_fd(listener), (struct sockaddr *)&address, &len);
    getnameinfo((struct sockaddr *)&address, len, NULL, 0, port, sizeof port, NI_NUMERICSERV);
    return (int)strtol(port, NULL, 10);
}

HttpServer *http_server_start(const ServerOptions *options, Err *err)
{
    struct evconnlistener *listener = listen_at(options->address, err);
    if (!listener) {
        err_wrap(err, "cannot listen on \"%s\"", options->address);
        return NULL;
    }
    HttpServer *server = NEW(HttpServer);
    server->options = *options;
    server->options.connection_limit = options->connection_limit ?: 64;
    server->options.time_limit = options->time_limit ?: 15 * SECOND;
    server->port = port_of(listener);
    server->sweeper = evtimer_new(loop_base(), on_sweep_time, server);
    TAILQ_INIT(&server->connections);
    server->http = evhttp_new(loop_base());
    evhttp_set_max_headers_size(server->http, HEADERS_LIMIT);
    evhttp_set_max_body_size(server->http, (ev_ssize_t)(options->body_limit ?: 4 * MIB));
    evhttp_set_allowed_methods(server->http, EVHTTP_REQ_GET | EVHTTP_REQ_POST);
    evhttp_set_bevcb(server->http, on_connection, server);
    evhttp_set_gencb(server->http, on_request, server);
    evhttp_bind_listener(server->http, listener);
    return server;
}

int http_server_port(const HttpServer *server)
{
    return server->port;
}

void http_server_stop(HttpServer *server)
{
    evhttp_free(server->http);
    sweep(server, 0);
    event_free(server->sweeper);
    free(server);
}

const char *server_request_header(const ServerRequest *request, const char *name)
{
    return evhttp_find_header(request->headers, name);
}
