/* The HTTP server of io/, over raw sockets, with limits too short to set end to end. */
#include "source/servers.h"

#include "io/probes.h"
#include "io/server.h"

#include <errno.h>
#include <sys/resource.h>

#define BIG (32 * MIB)
#define UNTIL(condition)                                                                           \
    for (Millis deadline = clock_steady() + 20 * SECOND; !(condition); task_sleep(5))              \
    assert_true(clock_steady() < deadline)

typedef struct {
    HttpServer *server;
    SharedBody *big;
    Signal go;
    int waiting, cancelled;
} Site;

static const char *still_loading(void *context)
{
    (void)context;
    return "still loading";
}

static void route(void *context, const ServerRequest *request, ServerReply *reply)
{
    Site *site = context;
    if (probes_answer(&(Probes){.why_not_ready = still_loading}, request, reply))
        return;
    if (str_eq(request->path, "/big"))
        reply->shared = site->big;
    if (str_eq(request->path, "/wait")) {
        site->waiting++;
        site->cancelled += !signal_wait(&site->go, NEVER);
        site->waiting--;
    }
    ServerParam param = server_request_param(request, "v");
    const char *value = param.name && strlen(param.value) == param.len ? param.value : NULL;
    server_reply_header(reply, "X-Value", value ?: "none");
    buf_addf(&reply->body, "<%s>", value ?: "none");
}

static void start(Site *site, ServerOptions options)
{
    options.address = options.address ?: "127.0.0.1:0";
    options.handler = route;
    options.context = site;
    Err err;
    *site = (Site){.server = http_server_start(&options, &err)};
    assert_ok(site->server, err);
}

static void make_big_body(Site *site)
{
    Buf bytes = {0};
    memset(buf_reserve(&bytes, BIG), 'x', BIG);
    buf_resize(&bytes, BIG);
    site->big = shared_body_new(&bytes);
}

static int dial(const Site *site)
{
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = loopback(http_server_port(site->server));
    assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    return fd;
}

static int ask(int fd, const char *line)
{
    AUTO_FREE char *text = xasprintf("%s HTTP/1.1\r\n\r\n", line);
    assert_int_equal(send(fd, text, strlen(text), MSG_NOSIGNAL), strlen(text));
    return fd;
}

/* Takes what has come. True once the server has closed. */
static bool take(int fd, Buf *got)
{
    ssize_t len;
    while ((len = recv(fd, buf_reserve(got, 64 * KIB), 64 * KIB, MSG_DONTWAIT)) > 0)
        buf_resize(got, got->len + (size_t)len);
    buf_resize(got, got->len);
    return len == 0 || errno != EAGAIN;
}

static void expect(int fd, const char *part)
{
    AUTO_BUF Buf got = {0};
    UNTIL((take(fd, &got), str_contains(buf_text(&got), part)));
}

/* Gives how much came before the end. */
static size_t expect_end(int fd)
{
    AUTO_BUF Buf got = {0};
    UNTIL(take(fd, &got));
    close(fd);
    return got.len;
}

static void requests_are_decoded_and_answered(void **state)
{
    (void)state;
    static const struct {
        const char *line, *has, *lacks;
    } cases[] = {
        {"GET /?v=a%20b+c%2B", "<a b c+>", "none"},
        {"GET /?bare&&=x&v=2&%76=1", "<1>", "<2>"},
        {"GET /?V=1", "<none>", "<1>"},
        {"GET /?v", "<>", "none"},
        {"GET /?v=a%00b", "<none>", "<a>"},
        {"GET /?v=a%0d%0aEvil:+1", "<a\r\nEvil: 1>", "X-Value"},
        {"HEAD /?v=abc", "Content-Length: 5\r\n", "<abc>"},
        {"OPTIONS /?v=abc", "X-Value: abc\r\n", "none"},
        {"GET /healthz", "200 OK", "loading"},
        {"GET /readyz", "503", "ok\n"},
        {"GET /readyz", "still loading", "200 OK"},
        {"GET /metrics", "version=0.0.4", "none"},
        {"POST /metrics", "405", "version=0.0.4"},
    };
    Site site;
    start(&site, (ServerOptions){.any_method = true});
    for (size_t i = 0; i < COUNT(cases); i++) {
        int fd = ask(dial(&site), cases[i].line);
        AUTO_BUF Buf got = {0};
        UNTIL(take(fd, &got));
        close(fd);
        if (!str_contains(got.data, cases[i].has) || str_contains(got.data, cases[i].lacks))
            fail_msg("%s gave %s", cases[i].line, got.data);
    }
    http_server_stop(site.server);
}

static void each_request_of_a_kept_connection_has_its_own_time(void **state)
{
    (void)state;
    Site site;
    start(&site, (ServerOptions){.keep_alive = MINUTE, .time_limit = 300});
    int fd = ask(dial(&site), "GET /?v=1");
    expect(fd, "<1>");
    task_sleep(700);
    expect(ask(ask(fd, "GET /?v=2"), "GET /?v=3"), "<3>");
    assert_int_equal(send(fd, "GET / HTTP/1.1\r\n", 16, 0), 16);
    assert_int_equal(expect_end(fd), 0);
    http_server_stop(site.server);
}

static void a_request_that_trickles_in_is_cut_off(void **state)
{
    (void)state;
    Site site;
    start(&site, (ServerOptions){.time_limit = 300});
    Millis began_at = clock_steady();
    int fd = ask(dial(&site), "POST / HTTP/1.1\r\nContent-Length: 100000\r\nX:");
    AUTO_BUF Buf got = {0};
    UNTIL((send(fd, "x", 1, MSG_NOSIGNAL), take(fd, &got)));
    assert_true(clock_steady() >= began_at + 300);
    assert_int_equal(got.len, 0);
    close(fd);
    http_server_stop(site.server);
}

static void a_bare_port_is_served_in_both_families(void **state)
{
    (void)state;
    struct sockaddr_in6 address = {.sin6_family = AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    int fd = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool has_ipv6 = bind(fd, (struct sockaddr *)&address, sizeof address) == 0;
    Site site;
    start(&site, (ServerOptions){.address = ":0"});
    assert_true(expect_end(ask(dial(&site), "GET /")) > 0);
    address.sin6_port = htons((uint16_t)http_server_port(site.server));
    if (has_ipv6) {
        assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
        expect(ask(fd, "GET /?v=6"), "<6>");
    }
    close(fd);
    http_server_stop(site.server);
}

static void an_idle_connection_is_closed(void **state)
{
    (void)state;
    Site site;
    start(&site, (ServerOptions){.keep_alive = 100, .time_limit = HOUR});
    assert_true(expect_end(ask(dial(&site), "GET /")) > 0);
    http_server_stop(site.server);
}

static void a_client_that_does_not_read_is_cut_off(void **state)
{
    (void)state;
    Site site;
    start(&site, (ServerOptions){.keep_alive = HOUR, .time_limit = 300});
    make_big_body(&site);
    int slow = ask(dial(&site), "GET /big"), quick = ask(dial(&site), "GET /?v=1");
    expect(quick, "<1>");
    task_sleep(800);
    assert_true(expect_end(slow) < BIG);
    close(quick);
    http_server_stop(site.server);
    shared_body_release(site.big);
}

static void a_shared_body_outlasts_its_maker(void **state)
{
    (void)state;
    Site site;
    start(&site, (ServerOptions){.time_limit = HOUR});
    make_big_body(&site);
    int fd = ask(dial(&site), "GET /big");
    UNTIL(recv(fd, &(char){0}, 1, MSG_DONTWAIT) == 1);
    shared_body_release(site.big);
    assert_true(expect_end(fd) > BIG);
    http_server_stop(site.server);
}

static void input_does_not_pile_up_behind_a_request(void **state)
{
    (void)state;
    Site site;
    start(&site, (ServerOptions){.may_wait = true, .body_limit = KIB});
    int fd = ask(dial(&site), "GET /wait");
    static const char filler[MIB];
    UNTIL(site.waiting == 1);
    UNTIL(send(fd, filler, sizeof filler, MSG_DONTWAIT) < 0);
    assert_int_equal(site.cancelled, 0);
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
    close(fd);
    UNTIL(site.cancelled == 1);
    http_server_stop(site.server);
}

static void a_handler_may_wait_past_the_limits(void **state)
{
    (void)state;
    Site site;
    start(&site, (ServerOptions){.may_wait = true, .time_limit = 300, .connection_limit = 2});
    int first = ask(dial(&site), "GET /wait?v=1"), second = ask(dial(&site), "GET /wait");
    UNTIL(site.waiting == 2);
    int third = ask(dial(&site), "GET /");
    expect(third, "503");
    close(second);
    UNTIL(site.cancelled == 1);
    task_sleep(700);
    signal_notify(&site.go);
    expect(first, "<1>");

    int last = ask(dial(&site), "GET /wait?v=4");
    UNTIL(site.waiting == 1);
    http_server_stop(site.server);
    assert_int_equal(site.cancelled, 2);
    expect(last, "<4>");
    close(first), close(third), close(last);
}

static void silent_clients_make_room(void **state)
{
    (void)state;
    Site site;
    start(&site, (ServerOptions){.time_limit = HOUR, .connection_limit = 2});
    int oldest = dial(&site), newer = dial(&site), real = ask(dial(&site), "GET /?v=1");
    expect(real, "<1>");
    expect_end(oldest);
    expect(ask(newer, "GET /?v=2"), "<2>");
    close(newer), close(real);
    http_server_stop(site.server);
}

static void it_serves_when_descriptors_run_out(void **state)
{
    (void)state;
    Site site;
    start(&site, (ServerOptions){.time_limit = HOUR});
    int silent[8];
    for (size_t i = 0; i < COUNT(silent); i++)
        silent[i] = dial(&site);
    int real = ask(dial(&site), "GET /?v=1");
    struct rlimit before;
    getrlimit(RLIMIT_NOFILE, &before);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){(rlim_t)real + 4, before.rlim_max});
    expect(real, "<1>");
    setrlimit(RLIMIT_NOFILE, &before);
    expect_end(silent[0]);
    for (size_t i = 1; i < COUNT(silent); i++)
        close(silent[i]);
    close(real);
    http_server_stop(site.server);
}

static int all_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(requests_are_decoded_and_answered),
        cmocka_unit_test(each_request_of_a_kept_connection_has_its_own_time),
        cmocka_unit_test(a_request_that_trickles_in_is_cut_off),
        cmocka_unit_test(a_bare_port_is_served_in_both_families),
        cmocka_unit_test(an_idle_connection_is_closed),
        cmocka_unit_test(a_client_that_does_not_read_is_cut_off),
        cmocka_unit_test(a_shared_body_outlasts_its_maker),
        cmocka_unit_test(input_does_not_pile_up_behind_a_request),
        cmocka_unit_test(a_handler_may_wait_past_the_limits),
        cmocka_unit_test(silent_clients_make_room),
        cmocka_unit_test(it_serves_when_descriptors_run_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
    return sandbox_run(all_tests);
}
