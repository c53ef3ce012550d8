/* The connections of a server, with their deadlines. evhttp limits only the silence on one, and
 * does not always tell when it ends. So each is held here too, until evhttp has let go of it. */
#pragma once

#include "base/time.h"

#include <sys/queue.h>

struct bufferevent;
struct evhttp_request;

typedef enum {
    PEER_ASKING,  /* a request is coming in */
    PEER_WAITING, /* for its handler's task */
    PEER_READING, /* a reply is going out */
    PEER_IDLE,    /* kept alive */
} PeerState;

typedef struct Peers Peers;

typedef struct Peer {
    struct bufferevent *stream;
    TAILQ_ENTRY(Peer) link;
    Peers *owner;
    PeerState state;
    Millis deadline;
    struct event *pin; /* see peer_send_at_once */
} Peer;

struct Peers {
    Millis time_limit, idle_limit;
    size_t input_limit;
    TAILQ_HEAD(, Peer) list; /* the last to have been active first */
    void *by_stream;         /* a tsearch tree */
    size_t count;
};

Peer *peers_add(Peers *peers);
/* The peer whose request has just come in whole. It is idle once the reply has left. */
Peer *peers_take_request(Peers *peers, struct evhttp_request *exchange);
/* evhttp_send_reply with fewer system calls, for a connection that is kept alive. The exchange,
 * and the peer too, may be gone when it returns. */
void peer_send_at_once(Peer *peer, struct evhttp_request *exchange, int status);
/* Also starts its time anew. */
void peer_enter(Peer *peer, PeerState state);
size_t peers_count_in(const Peers *peers, PeerState state);
/* Of those that do not wait for a handler, ends the overdue, and all but `room` of the rest. */
void peers_sweep(Peers *peers, size_t room);
