/* The connections of a server, with their deadlines. libmicrohttpd limits only the silence on one,
 * which a client that trickles never reaches, and when it is full it turns away the newest. */
#pragma once

#include "base/time.h"

#include <sys/queue.h>

typedef enum {
    PEER_ASKING,  /* a request is coming in */
    PEER_WAITING, /* for its handler's task */
    PEER_READING, /* a reply is going out */
    PEER_IDLE,    /* kept alive */
    PEER_CUT,     /* its socket is shut down, and will soon be closed */
    PEER_STATES,
} PeerState;

typedef struct Peer {
    TAILQ_ENTRY(Peer) link;
    int fd;
    PeerState state;
    Millis deadline;
    struct Exchange *exchange; /* the one under way, or NULL */
} Peer;

typedef struct {
    Millis time_limit, idle_limit;
    TAILQ_HEAD(, Peer) list; /* the last to have been active first */
    size_t counts[PEER_STATES];
} Peers;

Peer *peers_add(Peers *peers, int fd);
void peers_remove(Peers *peers, Peer *peer);
/* Starts its time anew, except from asking to reading, which share one. Once cut, it stays so. */
void peers_move(Peers *peers, Peer *peer, PeerState state);
/* Those that a sweep may cut: neither waiting nor cut already. */
size_t peers_exposed(const Peers *peers);
/* Of those, cuts the overdue, and all but `kept` of the rest. */
void peers_sweep(Peers *peers, size_t kept);
