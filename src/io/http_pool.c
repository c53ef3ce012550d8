#include "io/http_pool.h"

#include "io/fence.h"
#include "io/loop.h"

#include <event2/event.h>
#include <stdio.h>

typedef struct Socket {
    LIST_ENTRY(Socket) link;
    struct event *event;
} Socket;

struct HttpClient {
    CURLM *multi;
    struct event *timer, *drain_timer;
    LIST_HEAD(, Socket) sockets;
    LIST_HEAD(, Transfer) transfers;
    Millis heard_at;
    bool multiplexes;     /* as the last reply of a single server showed */
    Transfer *connecting; /* the one that may open a connection to such a server */
    bool any_parked;
    bool draining, drained_some; /* libcurl may hold bytes that no socket will announce */
};

static void add_handle(HttpClient *client, Transfer *transfer)
{
    transfer->turned_away = transfer->parked = false;
    if (curl_multi_add_handle(client->multi, transfer->easy) != CURLM_OK)
        pool_finish(client, transfer, CURLE_FAILED_INIT);
}

static void resume_parked(HttpClient *client)
{
    if (client->connecting || !client->any_parked)
        return;
    client->any_parked = false;
    for (Transfer *transfer = LIST_FIRST(&client->transfers), *next; transfer; transfer = next) {
        next = LIST_NEXT(transfer, link);
        if (transfer->parked)
            add_handle(client, transfer);
    }
}

/* libcurl 7.88 waits for a handshake only on its first connection to a server. When that one is
 * broken or full, each request would open its own. So all but one are turned away, and parked. */
static curl_socket_t open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *address)
{
    (void)purpose;
    Transfer *transfer = context;
    HttpClient *client = transfer->client;
    if (client->multiplexes && !client->connecting)
        client->connecting = transfer;
    transfer->turned_away = client->connecting && client->connecting != transfer;
    if (transfer->turned_away)
        return CURL_SOCKET_BAD;
    return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

static void end_connecting(Transfer *transfer)
{
    if (transfer->client->connecting == transfer)
        transfer->client->connecting = NULL;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl's signature */
static int on_connected(void *context, char *peer, char *local, int peer_port, int local_port)
{
    (void)peer, (void)local, (void)peer_port, (void)local_port;
    Transfer *transfer = context;
    end_connecting(transfer);
    Err err;
    if (transfer->fenced && !fence_allows(&err))
        return CURL_PREREQFUNC_ABORT;
    transfer->sends++;
    return CURL_PREREQFUNC_OK;
}

void pool_finish(HttpClient *client, Transfer *transfer, CURLcode result)
{
    if (transfer->done)
        return;
    transfer->done = true;
    transfer->result = result;
    LIST_REMOVE(transfer, link);
    curl_multi_remove_handle(client->multi, transfer->easy);
    signal_notify(&transfer->progress);
    end_connecting(transfer);
    resume_parked(client);
}

static void on_done(HttpClient *client, Transfer *transfer, CURLcode result)
{
    if (transfer->turned_away && result == CURLE_COULDNT_CONNECT) {
        curl_multi_remove_handle(client->multi, transfer->easy);
        transfer->parked = client->any_parked = true;
        return;
    }
    long version = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_HTTP_VERSION, &version);
    if (transfer->single_server && result == CURLE_OK)
        client->multiplexes = version == CURL_HTTP_VERSION_2_0;
    pool_finish(client, transfer, result);
}

static void drive(HttpClient *client, curl_socket_t fd, int readiness)
{
    int left;
    curl_multi_socket_action(client->multi, fd, readiness, &left);
    const CURLMsg *message;
    while ((message = curl_multi_info_read(client->multi, &left))) {
        char *transfer;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        if (message->msg == CURLMSG_DONE)
            on_done(client, (Transfer *)transfer, message->data.result);
    }
    resume_parked(client);
}

static void on_socket_ready(evutil_socket_t fd, short what, void *client)
{
    drive(client, fd,
          (what & EV_READ ? CURL_CSELECT_IN : 0) | (what & EV_WRITE ? CURL_CSELECT_OUT : 0));
}

static void on_timer(evutil_socket_t fd, short what, void *client)
{
    (void)fd, (void)what;
    drive(client, CURL_SOCKET_TIMEOUT, 0);
}

static void socket_free(Socket *socket)
{
    LIST_REMOVE(socket, link);
    event_free(socket->event);
    free(socket);
}

static int watch_socket(CURL *easy, curl_socket_t fd, int wanted, void *context, void *old)
{
    (void)easy;
    HttpClient *client = context;
    if (old)
        socket_free(old);
    Socket *socket = NULL;
    if (wanted != CURL_POLL_REMOVE) {
        int what = (wanted & CURL_POLL_IN ? EV_READ : 0) | (wanted & CURL_POLL_OUT ? EV_WRITE : 0);
        socket = NEW(Socket);
        socket->event =
            event_new(loop_base(), fd, (short)(what | EV_PERSIST), on_socket_ready, client);
        event_add(socket->event, NULL);
        LIST_INSERT_HEAD(&client->sockets, socket, link);
    }
    curl_multi_assign(client->multi, fd, socket);
    return 0;
}

/* When an HTTP/2 frame overflows a transfer's buffer, libcurl 7.88 hands over one more buffer of
 * it. The rest, and all that came behind it, waits until the socket is next readable, which for a
 * watch can be minutes. So the sockets are called readable for as long as that yields bytes. */
static void on_drain(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    HttpClient *client = context;
    client->draining = client->drained_some;
    client->drained_some = false;
    if (!client->draining)
        return;
    const Socket *socket;
    LIST_FOREACH (socket, &client->sockets, link)
        event_active(socket->event, EV_READ, 0);
    loop_set_timer(client->drain_timer, 0);
}

void pool_note_body(Transfer *transfer, size_t len)
{
    HttpClient *client = transfer->client;
    long version = 0, header_len = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_HTTP_VERSION, &version);
    /* The headers may have shared the buffer. */
    curl_easy_getinfo(transfer->easy, CURLINFO_HEADER_SIZE, &header_len);
    if (version != CURL_HTTP_VERSION_2_0 ||
        (!client->draining && len + (size_t)header_len < transfer->buffer_size))
        return;
    if (!client->draining)
        loop_set_timer(client->drain_timer, 0);
    client->draining = client->drained_some = true;
}

static int set_timer(CURLM *multi, long delay, void *context)
{
    (void)multi;
    HttpClient *client = context;
    if (delay < 0)
        evtimer_del(client->timer);
    else
        loop_set_timer(client->timer, delay);
    return 0;
}

static void open_multi(HttpClient *client)
{
    client->multi = curl_multi_init();
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETDATA, client);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERDATA, client);
    /* The default of 100 would spill watches and writes over onto more connections. */
    curl_multi_setopt(client->multi, CURLMOPT_MAX_CONCURRENT_STREAMS, 1000L);
    /* The default shrinks with the number of requests, and closes what the next wave needs. */
    curl_multi_setopt(client->multi, CURLMOPT_MAXCONNECTS, 128L);
}

HttpClient *http_client_new(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
    HttpClient *client = NEW(HttpClient);
    client->timer = evtimer_new(loop_base(), on_timer, client);
    client->drain_timer = evtimer_new(loop_base(), on_drain, client);
    open_multi(client);
    return client;
}

void http_client_free(HttpClient *client)
{
    if (!client)
        return;
    curl_multi_cleanup(client->multi);
    event_free(client->timer);
    event_free(client->drain_timer);
    free(client);
    curl_global_cleanup();
}

void http_client_reset(HttpClient *client, const char *cause)
{
    while (!LIST_EMPTY(&client->transfers)) {
        Transfer *transfer = LIST_FIRST(&client->transfers);
        pool_finish(client, transfer, CURLE_RECV_ERROR);
        snprintf(transfer->error, sizeof transfer->error, "%s", cause);
    }
    curl_multi_cleanup(client->multi);
    open_multi(client);
}

void pool_start(HttpClient *client, Transfer *transfer)
{
    curl_easy_setopt(transfer->easy, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(transfer->easy, CURLOPT_BUFFERSIZE, (long)transfer->buffer_size);
    curl_easy_setopt(transfer->easy, CURLOPT_ERRORBUFFER, transfer->error);
    curl_easy_setopt(transfer->easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(transfer->easy, CURLOPT_OPENSOCKETDATA, transfer);
    curl_easy_setopt(transfer->easy, CURLOPT_PREREQFUNCTION, on_connected);
    curl_easy_setopt(transfer->easy, CURLOPT_PREREQDATA, transfer);
    transfer->client = client;
    LIST_INSERT_HEAD(&client->transfers, transfer, link);
    add_handle(client, transfer);
}

void pool_note_heard(HttpClient *client)
{
    client->heard_at = clock_steady();
}

Millis http_client_heard_at(const HttpClient *client)
{
    return client->heard_at;
}
