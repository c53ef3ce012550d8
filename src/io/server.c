/* libmicrohttpd speaks HTTP, without a thread of its own: it is run whenever its epoll descriptor
 * or its timer says so. Accepting, deadlines and tasks are done here. */
#include "io/server.h"

#include "base/str.h"
#include "io/listener.h"
#include "io/loop.h"
#include "io/server_exchange.h"
#include "io/server_peers.h"

#include <errno.h>
#include <event2/event.h>
#include <limits.h>
#include <microhttpd.h>
#include <poll.h>
#include <sys/resource.h>

#define SWEEP_INTERVAL ((Millis)250)
#define ACCEPT_RETRY ((Millis)50)
#define STOP_GRACE (2 * SECOND)
/* Of a connection's memory, beside the request's head: its parsed form and the reply's head. */
#define WORKING_ROOM (4 * KIB)

/* A handler in a task. Its connection is suspended, so libmicrohttpd leaves the exchange alone. */
typedef struct Call {
    LIST_ENTRY(Call) link;
    HttpServer *server;
    Exchange *exchange;
    struct event *watch;
    Task *task;
} Call;

struct HttpServer {
    ServerOptions options;
    struct MHD_Daemon *daemon;
    struct evconnlistener *listener; /* NULL once it stops */
    struct event *ready, *due, *sweeper, *resumer;
    Peers peers;
    LIST_HEAD(, Call) calls;
    char *address;
    int port;
};

static Peer *peer_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void on_work(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    HttpServer *server = context;
    MHD_run(server->daemon);
    MHD_UNSIGNED_LONG_LONG delay;
    if (MHD_get_timeout(server->daemon, &delay) == MHD_YES)
        loop_set_timer(server->due, (Millis)MIN(delay, MINUTE));
}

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
    if (server->listener)
        join_calls(server, false);
    peers_sweep(&server->peers, server->options.connection_limit);
    if (!TAILQ_EMPTY(&server->peers.list))
        loop_set_timer(server->sweeper, SWEEP_INTERVAL);
}

static void on_resume_time(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    HttpServer *server = context;
    evconnlistener_enable(server->listener);
}

static void pause_accepting(HttpServer *server, Millis pause)
{
    evconnlistener_disable(server->listener);
    loop_set_timer(server->resumer, pause);
}

/* Out of descriptors, the listener stays readable, and the loop would spin. */
static void on_accept_error(struct evconnlistener *listener, void *context)
{
    (void)listener;
    HttpServer *server = context;
    if (errno == EMFILE || errno == ENFILE)
        peers_sweep(&server->peers, peers_exposed(&server->peers) * 3 / 4);
    pause_accepting(server, ACCEPT_RETRY);
}

static void on_accept(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *address,
                      int len, void *context)
{
    (void)listener;
    HttpServer *server = context;
    if (peers_exposed(&server->peers) >= server->options.connection_limit) {
        peers_sweep(&server->peers, server->options.connection_limit - 1);
        /* One in each round of the loop, so that a burst does not push out those who have not been
         * heard yet. */
        pause_accepting(server, 0);
    }
    /* It closes the socket if it fails. */
    MHD_add_connection(server->daemon, fd, address, (socklen_t)len);
    loop_set_timer(server->due, 0);
    if (!evtimer_pending(server->sweeper, NULL))
        loop_set_timer(server->sweeper, SWEEP_INTERVAL);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **slot,
                          enum MHD_ConnectionNotificationCode code)
{
    HttpServer *server = context;
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        *slot = peers_add(
            &server->peers,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
        return;
    }
    /* The end of a request is not always told, as when its query is too long to parse. */
    Peer *peer = *slot;
    exchange_free(peer->exchange);
    peers_remove(&server->peers, peer);
}

static void run_call(void *context)
{
    Call *call = context;
    HttpServer *server = call->server;
    exchange_handle(call->exchange, &server->options);
    event_free(call->watch);
    peers_move(&server->peers, peer_of(call->exchange->connection), PEER_READING);
    MHD_resume_connection(call->exchange->connection);
    loop_set_timer(server->due, 0);
}

/* What else the client sends stays in the socket. */
static void on_waiting_client(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    const Call *call = context;
    if (poll(&(struct pollfd){.fd = fd, .events = POLLRDHUP}, 1, 0) > 0)
        task_cancel(call->task);
}

static void start_call(HttpServer *server, Peer *peer, Exchange *exchange)
{
    Call *call = NEW(Call);
    *call = (Call){.server = server, .exchange = exchange, .task = task_start(run_call, call)};
    call->watch =
        event_new(loop_base(), peer->fd, EV_READ | EV_ET | EV_PERSIST, on_waiting_client, call);
    event_add(call->watch, NULL);
    LIST_INSERT_HEAD(&server->calls, call, link);
    peers_move(&server->peers, peer, PEER_WAITING);
    MHD_suspend_connection(exchange->connection);
}

static void *on_request_line(void *context, const char *target, struct MHD_Connection *connection)
{
    HttpServer *server = context;
    Peer *peer = peer_of(connection);
    peers_move(&server->peers, peer, PEER_ASKING);
    exchange_free(peer->exchange);
    peer->exchange = exchange_new(connection, target);
    return NULL;
}

/* Called with the headers, with each piece of the body, at its end, and again after a task. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *piece, size_t *piece_len, void **slot)
{
    (void)path, (void)version, (void)slot;
    HttpServer *server = context;
    Peer *peer = peer_of(connection);
    Exchange *exchange = peer->exchange;
    if (!exchange || peer->state == PEER_CUT)
        return MHD_NO;
    if (!exchange->method) {
        exchange_take_headers(exchange, method, &server->options);
        if (!exchange->status)
            return MHD_YES;
    } else if (*piece_len) {
        exchange_take_body(exchange, piece, *piece_len, server->options.body_limit);
        *piece_len = 0;
        return MHD_YES;
    } else if (!exchange->status && !server->options.may_wait) {
        exchange_handle(exchange, &server->options);
    } else if (!exchange->status) {
        if (server->listener &&
            server->peers.counts[PEER_WAITING] < server->options.connection_limit) {
            start_call(server, peer, exchange);
            return MHD_YES;
        }
        exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE);
    }
    peers_move(&server->peers, peer, PEER_READING);
    bool keep_alive = server->options.keep_alive && server->listener;
    return exchange_send(exchange, keep_alive) ? MHD_YES : MHD_NO;
}

static void on_request_end(void *context, struct MHD_Connection *connection, void **slot,
                           enum MHD_RequestTerminationCode code)
{
    (void)slot, (void)code;
    HttpServer *server = context;
    Peer *peer = peer_of(connection);
    exchange_free(TAKE(peer->exchange));
    peers_move(&server->peers, peer, PEER_IDLE);
}

static ServerOptions with_defaults(ServerOptions options)
{
    options.body_limit = options.body_limit ?: 4 * MIB;
    options.header_limit = options.header_limit ?: 16 * KIB;
    options.time_limit = options.time_limit ?: 15 * SECOND;
    options.connection_limit = options.connection_limit ?: 64;
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        options.connection_limit =
            MIN(options.connection_limit, MAX(files.rlim_cur / (options.may_wait ? 4 : 2), 1));
    return options;
}

static struct MHD_Daemon *start_daemon(HttpServer *server)
{
    unsigned flags = MHD_USE_EPOLL | MHD_USE_TURBO | MHD_USE_NO_LISTEN_SOCKET |
                     (server->options.may_wait ? MHD_ALLOW_SUSPEND_RESUME : 0);
    struct MHD_OptionItem settings[] = {
        {MHD_OPTION_CONNECTION_LIMIT, INT_MAX, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT,
         (intptr_t)(server->options.header_limit + WORKING_ROOM), NULL},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection, server},
        {MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)on_request_line, server},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_request_end, server},
        {MHD_OPTION_END, 0, NULL},
    };
    return MHD_start_daemon(flags, 0, NULL, NULL, on_request, server, MHD_OPTION_ARRAY, settings,
                            MHD_OPTION_END);
}

HttpServer *http_server_start(const ServerOptions *options, Err *err)
{
    AUTO_FREE HttpServer *server = NEW(HttpServer);
    server->options = with_defaults(*options);
    server->listener = options->socket ? listener_open_path(options->socket, err)
                                       : listener_open(options->address, err);
    if (server->listener && !(server->daemon = start_daemon(server))) {
        err_set(err, "%s", strerror(errno));
        evconnlistener_free(server->listener);
    }
    if (!server->daemon) {
        err_wrap(err, "cannot listen on \"%s\"", options->socket ?: options->address);
        return NULL;
    }
    if (options->socket) {
        server->address = xstrdup(options->socket);
    } else {
        int host = (int)(strrchr(options->address, ':') - options->address);
        server->port = listener_port(server->listener);
        server->address = xasprintf("%.*s:%d", host, options->address, server->port);
    }
    server->peers =
        (Peers){.time_limit = server->options.time_limit, .idle_limit = options->keep_alive};
    TAILQ_INIT(&server->peers.list);
    int epoll = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    server->ready = event_new(loop_base(), epoll, EV_READ | EV_PERSIST, on_work, server);
    event_add(server->ready, NULL);
    server->due = evtimer_new(loop_base(), on_work, server);
    server->sweeper = evtimer_new(loop_base(), on_sweep_time, server);
    server->resumer = evtimer_new(loop_base(), on_resume_time, server);
    evconnlistener_set_error_cb(server->listener, on_accept_error);
    evconnlistener_set_cb(server->listener, on_accept, server);
    return TAKE(server);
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
    while (server->peers.counts[PEER_READING] && clock_steady() < deadline)
        task_sleep(10);
    task_unshield(was_shielded);
}

void http_server_stop(HttpServer *server)
{
    event_free(server->resumer);
    evconnlistener_free(TAKE(server->listener));
    for (Call *call = LIST_FIRST(&server->calls); call; call = LIST_NEXT(call, link))
        task_cancel(call->task);
    join_calls(server, true);
    let_replies_leave(server);
    event_free(server->ready);
    event_free(server->due);
    event_free(server->sweeper);
    MHD_stop_daemon(server->daemon);
    free(server->address);
    free(server);
}
