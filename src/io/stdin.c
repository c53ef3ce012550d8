#include "io/stdin.h"

#include "base/str.h"
#include "io/file.h"
#include "io/loop.h"

#include <errno.h>
#include <event2/event.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

static void on_readable(evutil_socket_t fd, short what, void *signal)
{
    (void)fd, (void)what;
    signal_notify(signal);
}

/* poll comes first because the event loop refuses regular files, which are always readable. */
static bool await_input(void)
{
    if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) > 0)
        return true;
    Signal readable = {0};
    struct event *event = event_new(loop_base(), STDIN_FILENO, EV_READ, on_readable, &readable);
    bool ok = event_add(event, NULL) != 0 || signal_wait(&readable, NEVER);
    event_free(event);
    return ok;
}

bool stdin_read(size_t limit, Buf *out, Err *err)
{
    for (size_t start = out->len; out->len - start <= limit;) {
        if (!await_input())
            return err_cancelled(err);
        ssize_t got = read(STDIN_FILENO, buf_reserve(out, 64 * KIB), 64 * KIB);
        if (got < 0)
            return err_input(err, "stdin: %s", strerror(errno));
        buf_resize(out, out->len + (size_t)got);
        if (got == 0)
            return true;
    }
    return err_input(err, "stdin: larger than the limit of %zu MiB", limit / MIB);
}

bool stdin_or_file_read(const char *path, size_t limit, Buf *out, Err *err)
{
    return str_eq(path, "-") ? stdin_read(limit, out, err) : file_read(path, limit, out, err);
}

const char *stdin_or_file_name(const char *path)
{
    return str_eq(path, "-") ? "stdin" : path;
}
