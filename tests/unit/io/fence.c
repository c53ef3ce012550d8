/* A write that was queued before the fence closed must not leave after it. */
#include "io/fence.h"
#include "io/http.h"
#include "io/task.h"
#include "unit.h"

#include <netinet/in.h>
#include <unistd.h>

typedef struct {
    const char *name;
    bool fenced, closes, arrives;
} Case;

static const Case cases[] = {
    {"a write leaves while the fence is open", true, false, true},
    {"a queued write is dropped once it has closed", true, true, false},
    {"other requests go on", false, true, true},
};

typedef struct {
    const Case *row;
    int port;
} Run;

static void send_write(void *context)
{
    const Run *run = context;
    AUTO_FREE char *url = xasprintf("http://127.0.0.1:%d/", run->port);
    HttpClient *client = http_client_new();
    HttpReply reply = {0};
    Err err;
    fence_set(run->row->closes ? 0 : NEVER);
    /* Nobody answers, so it ends at its time limit. */
    HttpRequest request = {
        .method = "DELETE", .url = url, .timeout = 2 * SECOND, .fenced = run->row->fenced};
    http_send(client, &request, &reply, &err);
    http_reply_free(&reply);
    http_client_free(client);
}

static void check(void **state)
{
    const Case *row = *state;
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, size), 0);
    assert_int_equal(listen(listener, 1), 0);
    assert_int_equal(getsockname(listener, (struct sockaddr *)&address, &size), 0);
    task_main(send_write, &(Run){row, ntohs(address.sin_port)});
    int peer = accept(listener, NULL, NULL);
    assert_true(peer >= 0);
    char first;
    assert_int_equal(recv(peer, &first, 1, MSG_DONTWAIT) == 1, row->arrives);
    close(peer);
    close(listener);
}

int main(void)
{
    return RUN_TABLE(cases, check);
}
