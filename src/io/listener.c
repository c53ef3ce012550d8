#include "io/listener.h"

#include "base/str.h"
#include "io/loop.h"

#include <errno.h>
#include <netdb.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* Takes over fd, which may be negative after a failure. */
static struct evconnlistener *listen_on(int fd, const void *address, socklen_t len, Err *err)
{
    struct evconnlistener *listener =
        fd >= 0 && bind(fd, address, len) == 0
            ? evconnlistener_new(loop_base(), NULL, NULL,
                                 LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_CLOSE_ON_FREE, SOMAXCONN, fd)
            : NULL;
    if (!listener)
        err_set(err, "%s", strerror(errno));
    if (!listener && fd >= 0)
        close(fd);
    return listener;
}

struct evconnlistener *listener_open_path(const char *path, Err *err)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!*path || strlen(path) >= sizeof address.sun_path) {
        err_input(err, "the path must have 1 to %zu bytes", sizeof address.sun_path - 1);
        return NULL;
    }
    memcpy(address.sun_path, path, strlen(path));
    struct stat left;
    if (lstat(path, &left) == 0 && S_ISSOCK(left.st_mode))
        unlink(path);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    /* Before the bind, so that it is never open to others. */
    if (fd >= 0)
        fchmod(fd, S_IRUSR | S_IWUSR);
    return listen_on(fd, &address, sizeof address, err);
}

static struct evconnlistener *open_at(const char *host, const char *port, Err *err)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *found;
    int code = getaddrinfo(host, port, &hints, &found);
    if (code != 0) {
        err_input(err, "%s", gai_strerror(code));
        return NULL;
    }
    int fd = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0) {
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
        setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
        if (found->ai_family == AF_INET6)
            setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    }
    struct evconnlistener *listener = listen_on(fd, found->ai_addr, found->ai_addrlen, err);
    freeaddrinfo(found);
    return listener;
}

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
    if (*host)
        return open_at(host, colon + 1, err);
    /* The first takes both families, but a kernel may lack IPv6. */
    return open_at("::", colon + 1, err) ?: open_at("0.0.0.0", colon + 1, err);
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
