/* The time limit of the HTTP server, which is too long to wait for end to end. */
#include "source_servers.h"

#include "io/server.h"

#include <errno.h>

static void count_request(void *requests, const ServerRequest *request, ServerReply *reply)
{
    (void)request, (void)reply;
    ++*(int *)requests;
}

static void a_request_that_trickles_in_is_cut_off(void **state)
{
    (void)state;
    int requests = 0;
    ServerOptions options = {.address = "127.0.0.1:0",
                             .handler = count_request,
                             .context = &requests,
                             .time_limit = 300};
    Err err;
    HttpServer *server = http_server_start(&options, &err);
    assert_ok(server, err);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = loopback(http_server_port(server));
    Millis start = clock_steady();
    assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    static const char head[] = "POST / HTTP/1.1\r\nContent-Length: 100000\r\n\r\n";
    assert_int_equal(send(fd, head, strlen(head), 0), strlen(head));
    for (char byte = 'x'; recv(fd, &byte, 1, MSG_DONTWAIT) < 0 && errno == EAGAIN; task_sleep(20)) {
        assert_true(clock_steady() < start + 10 * SECOND);
        send(fd, &byte, 1, MSG_NOSIGNAL);
    }
    assert_true(clock_steady() >= start + options.time_limit);
    assert_int_equal(requests, 0);
    close(fd);
    http_server_stop(server);
}

static int all_tests(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_request_that_trickles_in_is_cut_off)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
    return sandbox_run(all_tests);
}
