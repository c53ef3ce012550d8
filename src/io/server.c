#include "io/server.h"

#include "base/str.h"
#include "io/loop.h"
#include "io/server_exchange.h"
#include "io/server_peers.h"

#include <errno.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/resource.h>

#define HEADERS_LIMIT (16 * KIB)
#define SWEEP_INTERVAL ((Millis)250)
#define ACCEPT_RETRY ((Millis)50)
#define STOP_GRACE (2 * SECOND)

/* A handler in a task. */
typedef struct Call {
    LIST_ENTRY(Call) link;
    HttpServer *server;
    Peer *peer;
    struct evhttp_request *exchange;
    Task *task;
} Call;

struct HttpServer {
    LIST_ENTRY(HttpServer) link;
    ServerOptions options;
    struct evhttp *http;
    struct evhttp_bound_socket *socket; /* NULL once it stops */
    struct event *sweeper, *resumer;
    Peers peers;
    LIST_HEAD(, Call) calls;
    size_t running_calls;
    char *address;
    int port;
};

/* A listener's error callback is given only the listener. */
static LIST_HEAD(, HttpServer) servers;

static void join_calls(HttpServer *server, bool even_running)
{
    for (Call *call = LIST_FIRST(&server->calls), *next; call; call = next) {
        next = LIST_NEXT(call, link);
        if (!even_running && !task_done(call->task))
            continue;
        task_join(call->task);
        LIST_REMOVE(call, link);
        free(call);
    }
}

static void on_sweep_time(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    HttpServer *server = context;
    if (server->socket)
        join_calls(server, false);
    peers_sweep(&server->peers, server->options.connection_limit);
    if (server->peers.count)
        loop_set_timer(server->sweeper, SWEEP_INTERVAL);
}

static void on_resume_time(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    HttpServer *server = context;
    evconnlistener_enable(evhttp_bound_socket_get_listener(server->socket));
}

static void pause_accepting(HttpServer *server, Millis pause)
{
    evconnlistener_disable(evhttp_bound_socket_get_listener(server->socket));
    loop_set_timer(server->resumer, pause);
}

/* Out of descriptors, the listener stays readable, and the loop would spin. */
static void on_accept_error(struct evconnlistener *listener, void *unused)
{
    (void)unused;
    bool exhausted = errno == EMFILE || errno == ENFILE;
    for (HttpServer *server = LIST_FIRST(&servers); server; server = LIST_NEXT(server, link)) {
        if (!server->socket || evhttp_bound_socket_get_listener(server->socket) != listener)
            continue;
        if (exhausted)
            peers_sweep(&server->peers, (server->peers.count - server->running_calls) * 3 / 4);
        pause_accepting(server, ACCEPT_RETRY);
    }
}

static struct bufferevent *on_connection(struct event_base *base, void *context)
{
    (void)base;
    HttpServer *server = context;
    if (server->peers.count - server->running_calls >= server->options.connection_limit) {
        peers_sweep(&server->peers, server->options.connection_limit - 1);
        /* One a turn, so that a burst does not push out those who have not been heard yet. */
        pause_accepting(server, 0);
    }
    if (!evtimer_pending(server->sweeper, NULL))
        loop_set_timer(server->sweeper, SWEEP_INTERVAL);
    return peers_add(&server->peers)->stream;
}

static void send_reply(const HttpServer *server, Peer *peer, struct evhttp_request *exchange,
                       int status)
{
    if (server->options.keep_alive && server->socket) {
        peer_send_at_once(peer, exchange, status);
        return;
    }
    evhttp_add_header(evhttp_request_get_output_headers(exchange), "Connection", "close");
    evhttp_send_reply(exchange, status, NULL, NULL);
}

static void run_call(void *context)
{
    Call *call = context;
    int status = exchange_handle(call->exchange, &call->server->options);
    call->server->running_calls--;
    peer_enter(call->peer, PEER_READING);
    send_reply(call->server, call->peer, call->exchange, status);
}

static void on_client_gone(struct bufferevent *stream, short what, void *context)
{
    (void)stream, (void)what;
    const Call *call = context;
    task_cancel(call->task);
}

static void start_call(HttpServer *server, Peer *peer, struct evhttp_request *exchange)
{
    Call *call = NEW(Call);
    *call = (Call){.server = server, .peer = peer, .exchange = exchange};
    call->task = task_start(run_call, call);
    LIST_INSERT_HEAD(&server->calls, call, link);
    server->running_calls++;
    peer_enter(peer, PEER_WAITING);
    /* evhttp does not watch the socket now, and puts its own callbacks back with the reply. Until
     * then it cannot free the request under the handler. */
    bufferevent_setcb(peer->stream, NULL, NULL, on_client_gone, call);
    bufferevent_enable(peer->stream, EV_READ);
}

static void on_request(struct evhttp_request *exchange, void *context)
{
    HttpServer *server = context;
    Peer *peer = peers_take_request(&server->peers, exchange);
    if (!server->options.may_wait)
        send_reply(server, peer, exchange, exchange_handle(exchange, &server->options));
    else if (server->socket && server->running_calls < server->options.connection_limit)
        start_call(server, peer, exchange);
    else
        send_reply(server, peer, exchange, HTTP_SERVUNAVAIL);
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
        SOMAXCONN, found->ai_addr, (int)found->ai_addrlen);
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

static ServerOptions with_defaults(ServerOptions options)
{
    options.body_limit = options.body_limit ?: 4 * MIB;
    options.time_limit = options.time_limit ?: 15 * SECOND;
    options.connection_limit = options.connection_limit ?: 64;
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        options.connection_limit =
            MIN(options.connection_limit, MAX(files.rlim_cur / (options.may_wait ? 4 : 2), 1));
    return options;
}

static struct evhttp *new_evhttp(HttpServer *server)
{
    struct evhttp *http = evhttp_new(loop_base());
    uint16_t methods = EVHTTP_REQ_GET | EVHTTP_REQ_POST;
    if (server->options.any_method)
        methods |= EVHTTP_REQ_HEAD | EVHTTP_REQ_OPTIONS | EVHTTP_REQ_PUT | EVHTTP_REQ_PATCH |
                   EVHTTP_REQ_DELETE;
    evhttp_set_allowed_methods(http, methods);
    evhttp_set_max_headers_size(http, HEADERS_LIMIT);
    evhttp_set_max_body_size(http, (ev_ssize_t)server->options.body_limit);
    evhttp_set_bevcb(http, on_connection, server);
    evhttp_set_gencb(http, on_request, server);
    return http;
}

HttpServer *http_server_start(const ServerOptions *options, Err *err)
{
    struct evconnlistener *listener = listen_at(options->address, err);
    if (!listener) {
        err_wrap(err, "cannot listen on \"%s\"", options->address);
        return NULL;
    }
    /* Connections inherit it. A reply is written whole, so there is nothing to wait for. */
    setsockopt(evconnlistener_get_fd(listener), IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    HttpServer *server = NEW(HttpServer);
    server->options = with_defaults(*options);
    server->port = port_of(listener);
    server->address = xasprintf("%.*s:%d", (int)(strrchr(options->address, ':') - options->address),
                                options->address, server->port);
    server->sweeper = evtimer_new(loop_base(), on_sweep_time, server);
    server->resumer = evtimer_new(loop_base(), on_resume_time, server);
    server->peers = (Peers){.time_limit = server->options.time_limit,
                            .idle_limit = options->keep_alive,
                            .input_limit = server->options.body_limit + 4 * HEADERS_LIMIT};
    TAILQ_INIT(&server->peers.list);
    server->http = new_evhttp(server);
    server->socket = evhttp_bind_listener(server->http, listener);
    evconnlistener_set_error_cb(listener, on_accept_error);
    LIST_INSERT_HEAD(&servers, server, link);
    return server;
}

int http_server_port(const HttpServer *server)
{
    return server->port;
}

const char *http_server_address(const HttpServer *server)
{
    return server->address;
}

static void let_replies_leave(const HttpServer *server)
{
    Millis deadline = clock_steady() + STOP_GRACE;
    bool was_shielded = task_shield();
    while (peers_count_in(&server->peers, PEER_READING) && clock_steady() < deadline)
        task_sleep(10);
    task_unshield(was_shielded);
}

void http_server_stop(HttpServer *server)
{
    LIST_REMOVE(server, link);
    event_free(server->resumer);
    evhttp_del_accept_socket(server->http, TAKE(server->socket));
    for (Call *call = LIST_FIRST(&server->calls); call; call = LIST_NEXT(call, link))
        task_cancel(call->task);
    join_calls(server, true);
    let_replies_leave(server);
    evhttp_free(server->http);
    peers_sweep(&server->peers, 0);
    event_free(server->sweeper);
    free(server->address);
    free(server);
}
