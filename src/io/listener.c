#include "io/listener.h"

#include "base/str.h"
#include "io/loop.h"

#include <errno.h>
#include <netdb.h>

struct evconnlistener *listener_open(const char *address, Err *err)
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

int listener_port(struct evconnlistener *listener)
{
    struct sockaddr_storage address = {0};
    socklen_t len = sizeof address;
    char port[NI_MAXSERV] = "0";
    getsockname(evconnlistener_get_fd(listener), (struct sockaddr *)&address, &len);
    getnameinfo((struct sockaddr *)&address, len, NULL, 0, port, sizeof port, NI_NUMERICSERV);
    return (int)strtol(port, NULL, 10);
}
