#include "io/server_peers.h"

#include "io/loop.h"

#include <sys/socket.h>

Peer *peers_add(Peers *peers, int fd)
{
    Peer *peer = NEW(Peer);
    *peer = (Peer){.fd = fd, .state = PEER_ASKING, .deadline = clock_steady() + peers->time_limit};
    TAILQ_INSERT_HEAD(&peers->list, peer, link);
    peers->counts[PEER_ASKING]++;
    return peer;
}

void peers_remove(Peers *peers, Peer *peer)
{
    peers->counts[peer->state]--;
    TAILQ_REMOVE(&peers->list, peer, link);
    free(peer);
}

void peers_move(Peers *peers, Peer *peer, PeerState state)
{
    PeerState before = peer->state;
    if (before == state || before == PEER_CUT)
        return;
    peers->counts[before]--;
    peers->counts[state]++;
    peer->state = state;
    if (state == PEER_CUT || (before == PEER_ASKING && state == PEER_READING))
        return;
    peer->deadline = clock_steady() + (state == PEER_IDLE ? peers->idle_limit : peers->time_limit);
    TAILQ_REMOVE(&peers->list, peer, link);
    TAILQ_INSERT_HEAD(&peers->list, peer, link);
}

size_t peers_exposed(const Peers *peers)
{
    return peers->counts[PEER_ASKING] + peers->counts[PEER_READING] + peers->counts[PEER_IDLE];
}

static void cut_off(Peers *peers, Peer *peer)
{
    /* Otherwise the kernel would go on offering the rest to a client that does not read. */
    if (peer->state == PEER_READING)
        setsockopt(peer->fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
                   sizeof(struct linger));
    shutdown(peer->fd, SHUT_RDWR);
    peers_move(peers, peer, PEER_CUT);
}

void peers_sweep(Peers *peers, size_t kept)
{
    Millis now = clock_steady();
    for (Peer *peer = TAILQ_FIRST(&peers->list); peer; peer = TAILQ_NEXT(peer, link)) {
        if (peer->state == PEER_WAITING || peer->state == PEER_CUT)
            continue;
        if (peer->deadline > now && kept > 0)
            kept--;
        else
            cut_off(peers, peer);
    }
}
