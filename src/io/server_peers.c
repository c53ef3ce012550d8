#include "io/server_peers.h"

#include "io/loop.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <search.h>

static int compare_streams(const void *a, const void *b)
{
    uintptr_t left = (uintptr_t)((const Peer *)a)->stream;
    uintptr_t right = (uintptr_t)((const Peer *)b)->stream;
    return (left > right) - (left < right);
}

void peer_enter(Peer *peer, PeerState state)
{
    Peers *peers = peer->owner;
    peer->state = state;
    peer->deadline = clock_steady() + (state == PEER_IDLE ? peers->idle_limit : peers->time_limit);
    TAILQ_REMOVE(&peers->list, peer, link);
    TAILQ_INSERT_HEAD(&peers->list, peer, link);
}

static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *context)
{
    Peer *peer = context;
    if (!change->n_added)
        return;
    if (peer->state == PEER_IDLE)
        peer_enter(peer, PEER_ASKING);
    /* evhttp keeps without limit what comes while it is writing, and a chunk's size line. */
    if (evbuffer_get_length(input) > peer->owner->input_limit)
        shutdown(bufferevent_getfd(peer->stream), SHUT_RDWR);
}

Peer *peers_add(Peers *peers)
{
    Peer *peer = NEW(Peer);
    peer->owner = peers;
    /* Were evhttp to close the socket while this is held, libevent would go on watching its number,
     * and miss the next file to get it. */
    peer->stream = bufferevent_socket_new(loop_base(), -1, BEV_OPT_CLOSE_ON_FREE);
    if (!peer->stream || !tsearch(peer, &peers->by_stream, compare_streams))
        abort();
    bufferevent_incref(peer->stream);
    bufferevent_set_max_single_write(peer->stream, MIB);
    evbuffer_add_cb(bufferevent_get_input(peer->stream), on_input, peer);
    TAILQ_INSERT_HEAD(&peers->list, peer, link);
    peers->count++;
    peer_enter(peer, PEER_ASKING);
    return peer;
}

static void forget(Peer *peer)
{
    Peers *peers = peer->owner;
    evbuffer_remove_cb(bufferevent_get_input(peer->stream), on_input, peer);
    if (peer->pin)
        event_free(peer->pin);
    tdelete(peer, &peers->by_stream, compare_streams);
    TAILQ_REMOVE(&peers->list, peer, link);
    peers->count--;
    bufferevent_decref(peer->stream);
    free(peer);
}

static void on_closed(struct evhttp_connection *connection, void *peer)
{
    (void)connection;
    forget(peer);
}

static void on_reply_sent(struct evhttp_request *exchange, void *peer)
{
    (void)exchange;
    peer_enter(peer, PEER_IDLE);
}

Peer *peers_take_request(Peers *peers, struct evhttp_request *exchange)
{
    struct evhttp_connection *connection = evhttp_request_get_connection(exchange);
    Peer key = {.stream = evhttp_connection_get_bufferevent(connection)};
    Peer *peer = *(Peer **)tfind(&key, &peers->by_stream, compare_streams);
    evhttp_connection_set_closecb(connection, on_closed, peer);
    evhttp_request_set_on_complete_cb(exchange, on_reply_sent, peer);
    if (peer->state == PEER_IDLE)
        peer_enter(peer, PEER_READING);
    peer->state = PEER_READING;
    return peer;
}

/* evhttp does the reading. Were it not to, this would be called at every turn of the loop. */
static void on_pin(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    const Peer *peer = context;
    if (!(bufferevent_get_enabled(peer->stream) & EV_READ))
        event_del(peer->pin);
}

/* evhttp stops and starts watching the socket for reading, and then for writing: four calls to
 * epoll_ctl for each request. A second reader, the pin, keeps libevent from passing on the first
 * two. For the others, the socket is hidden while the reply is made, and most replies then leave
 * whole with one write. What is left, and any error, takes evhttp's usual way. */
void peer_send_at_once(Peer *peer, struct evhttp_request *exchange, int status)
{
    struct bufferevent *stream = peer->stream;
    evutil_socket_t fd = bufferevent_getfd(stream);
    if (!peer->pin)
        peer->pin = event_new(loop_base(), fd, EV_READ | EV_PERSIST, on_pin, peer);
    event_add(peer->pin, NULL);
    bufferevent_setfd(stream, -1);
    evhttp_send_reply(exchange, status, NULL, NULL);
    struct evbuffer *output = bufferevent_get_output(stream);
    evbuffer_unfreeze(output, true);
    evbuffer_write(output, fd);
    bool whole = evbuffer_get_length(output) == 0;
    if (whole)
        bufferevent_disable(stream, EV_WRITE);
    bufferevent_setfd(stream, fd);
    if (whole)
        bufferevent_trigger(stream, EV_WRITE, 0);
}

size_t peers_count_in(const Peers *peers, PeerState state)
{
    size_t count = 0;
    for (const Peer *peer = TAILQ_FIRST(&peers->list); peer; peer = TAILQ_NEXT(peer, link))
        count += peer->state == state;
    return count;
}

static bool is_open(const Peer *peer)
{
    bufferevent_event_cb on_event = NULL;
    bufferevent_getcb(peer->stream, NULL, NULL, &on_event, NULL);
    return on_event != NULL;
}

/* Has evhttp drop the connection as if its own timer had run out. That may forget the peer. */
static void cut_off(Peer *peer)
{
    /* Otherwise the kernel would go on offering the rest to a client that does not read. */
    if (peer->state == PEER_READING)
        setsockopt(bufferevent_getfd(peer->stream), SOL_SOCKET, SO_LINGER,
                   &(struct linger){.l_onoff = 1}, sizeof(struct linger));
    bufferevent_trigger_event(peer->stream, BEV_EVENT_READING | BEV_EVENT_TIMEOUT, 0);
}

void peers_sweep(Peers *peers, size_t room)
{
    Millis now = clock_steady();
    for (Peer *peer = TAILQ_FIRST(&peers->list), *next; peer; peer = next) {
        next = TAILQ_NEXT(peer, link);
        if (peer->state == PEER_WAITING)
            continue;
        if (is_open(peer) && peer->deadline > now && room > 0) {
            room--;
            continue;
        }
        size_t count = peers->count;
        if (is_open(peer))
            cut_off(peer);
        if (peers->count == count)
            forget(peer);
    }
}
