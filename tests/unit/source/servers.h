/* Servers on loopback that serve the sandbox, and end with the test program however it ends. */
#pragma once

#include "sandbox.h"

#include <netinet/in.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

typedef struct {
    pid_t pid;
    int port;
} Server;

static inline struct sockaddr_in loopback(int port)
{
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)port),
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

/* Holds a port. It refuses connections, or after listen() takes them and never answers. */
static inline int bind_loopback(int *port)
{
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = loopback(0);
    socklen_t len = sizeof address;
    assert_int_equal(bind(fd, (struct sockaddr *)&address, len), 0);
    assert_int_equal(getsockname(fd, (struct sockaddr *)&address, &len), 0);
    *port = ntohs(address.sin_port);
    return fd;
}

static inline bool is_listening(int port)
{
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = loopback(port);
    bool connected = connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
    close(fd);
    return connected;
}

/* The port is appended to the command. */
static inline Server server_start(const char *command)
{
    Server server;
    close(bind_loopback(&server.port));
    AUTO_FREE char *script =
        xasprintf("cd '%s' && exec %s%d 2>/dev/null", sandbox.dir, command, server.port);
    server.pid = fork();
    if (server.pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        execlp("sh", "sh", "-c", script, NULL);
        _exit(1);
    }
    for (Millis deadline = clock_steady() + MINUTE; !is_listening(server.port); task_sleep(20))
        assert_true(clock_steady() < deadline);
    return server;
}

static inline Server web_server_start(void)
{
    AUTO_FREE char *command =
        xasprintf("python3 '%s/tests/unit/source/web_server.py' ", sandbox.project_dir);
    return server_start(command);
}

static inline void server_stop(const Server *server)
{
    kill(server->pid, SIGTERM);
    waitpid(server->pid, NULL, 0);
}

/* The URL of a name in the current folder; it lasts until the next call. start is "git://" or the
 * like, and prefix comes before the path. */
static inline const char *served_url(const char *start, const Server *server, const char *prefix,
                                     const char *name)
{
    static Buf url;
    AUTO_FREE char *here = getcwd(NULL, 0);
    buf_free(&url);
    buf_addf(&url, "%s127.0.0.1:%d%s/%s/%s", start, server->port, prefix, basename(here), name);
    return buf_text(&url);
}
