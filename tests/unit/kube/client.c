/* The client, against scripted servers and proxies on loopback. */
#include "source/servers.h"

#include "io/server.h"
#include "kube/reply.h"
#include "kube/watch.h"

#include <poll.h>

static HttpServer *serve(ServerHandler *handler, void *context)
{
    Err err;
    HttpServer *server = http_server_start(
        &(ServerOptions){.address = "127.0.0.1:0", .handler = handler, .context = context}, &err);
    assert_ok(server, err);
    return server;
}

static Kube *connect_to(const char *host, int port, const char *proxy_url)
{
    return kube_new(&(KubeConfig){.server = xasprintf("http://%s:%d", host, port),
                                  .proxy_url = xstrdup(proxy_url)});
}

static const struct WarningCase {
    const char *name, *header, *second_header, *want;
} warnings[] = {
    {"none", NULL, NULL, ""},
    {"escapes", "299 - \"a \\\"b\\\", \\\\c\"", NULL, "<a \"b\", \\c>"},
    {"each header counts", "299 - \"a\"", "299 - \"b\"", "<a><b>"},
    {"a proxy may join them", "299 - \"a\",299 host:1 \"b\"", NULL, "<a><b>"},
    {"a date is no text", "299 - \"a\" \"Sat, 25 Aug 2012 23:34:45 GMT\"", "299 - \"b\"", "<a><b>"},
    {"a cache's remark is left out", "110 cache \"stale\"", "299 - \"b\"", "<b>"},
    {"an empty one is left out", "299 - \"\"", NULL, ""},
    {"an open quote ends the list", "299 - \"a\", 299 - \"b\\", NULL, "<a>"},
    {"text must be quoted", "299 - a", NULL, ""},
};

static void send_warnings(void *context, const ServerRequest *request, ServerReply *reply)
{
    (void)request;
    const struct WarningCase *c = context;
    if (c->header)
        server_reply_header(reply, "Warning", c->header);
    if (c->second_header)
        server_reply_header(reply, "Warning", c->second_header);
}

static void check_warnings(void **state)
{
    const struct WarningCase *c = *state;
    HttpServer *server = serve(send_warnings, *state);
    Kube *kube = connect_to("127.0.0.1", http_server_port(server), NULL);
    AUTO_REPLY HttpReply reply = {0};
    Err err;
    assert_ok(kube_send(kube, &(KubeRequest){.path = "/"}, &reply, &err), err);
    AUTO_STRLIST StrList texts = {0};
    warnings_parse(reply.warnings, &texts);
    AUTO_BUF Buf got = {0};
    for (size_t i = 0; i < texts.count; i++)
        buf_addf(&got, "<%s>", texts.items[i]);
    assert_string_equal(buf_text(&got), c->want);
    kube_free(kube);
    http_server_stop(server);
}

/* The first listing is at version 100, and the watch from there fails with that code. */
static const struct RelistCase {
    const char *name;
    int code, snapshot;
    uint64_t known;
    bool overrules;
} relists[] = {
    {"a restore that bumps the revision undoes what was seen", 410, 1000, 90, true},
    {"so does one that takes the revision back", 503, 50, 90, true},
    {"a write after the snapshot stands", 410, 110, 111, false},
    {"also where nothing else has happened", 410, 100, 101, false},
};

typedef struct {
    const struct RelistCase *c;
    Watch *watch;
    int listings, cached_listings, watches;
    bool for_object, for_absence;
    Signal relisted;
} Relist;

static void list_or_fail(void *context, const ServerRequest *request, ServerReply *reply)
{
    Relist *relist = context;
    if (server_request_param(request, "watch").name) {
        relist->watches++;
        buf_addf(&reply->body, "{\"type\":\"ERROR\",\"object\":{\"code\":%d}}\n", relist->c->code);
        return;
    }
    relist->cached_listings += server_request_param(request, "resourceVersion").name != NULL;
    buf_addf(&reply->body, "{\"metadata\":{\"resourceVersion\":\"%d\"},\"items\":[{}]}",
             relist->listings++ ? relist->c->snapshot : 100);
}

static void on_object(void *context, json_t *object, bool deleted)
{
    (void)object, (void)deleted;
    Relist *relist = context;
    relist->for_object = watch_overrules(relist->watch, relist->c->known);
}

static void on_listed(void *context)
{
    Relist *relist = context;
    relist->for_absence = watch_overrules(relist->watch, relist->c->known);
    if (relist->listings == 2)
        signal_notify(&relist->relisted);
}

static void check_relist(void **state)
{
    Relist relist = {.c = *state};
    HttpServer *server = serve(list_or_fail, &relist);
    Kube *kube = connect_to("127.0.0.1", http_server_port(server), NULL);
    relist.watch = watch_start(kube, &(Collection){&resource_pods, .cached = true},
                               &(WatchHandlers){&relist, on_object, on_listed, NULL});
    assert_true(signal_wait(&relist.relisted, MINUTE));
    assert_int_equal(relist.for_object, relist.c->overrules);
    assert_int_equal(relist.for_absence, relist.c->overrules);
    assert_false(watch_overrules(relist.watch, relist.c->known));
    assert_int_equal(relist.cached_listings, 1);
    assert_int_equal(relist.watches, 1);
    watch_stop(relist.watch);
    kube_free(kube);
    http_server_stop(server);
}

static void ask_once(void *kube)
{
    Err err;
    kube_do(kube, &(KubeRequest){.path = "/", .once = true}, &err);
}

static void await_bytes(int fd, char *out, size_t size)
{
    for (Millis deadline = clock_steady() + 20 * SECOND; recv(fd, out, size, MSG_DONTWAIT) <= 0;
         task_sleep(5))
        assert_true(clock_steady() < deadline);
}

static void a_socks_proxy_is_given_the_name_whatever_no_proxy_says(void **state)
{
    (void)state;
    int proxy_port, server_port;
    int proxy = bind_loopback(&proxy_port), server = bind_loopback(&server_port);
    assert_int_equal(listen(proxy, 1), 0);
    setenv("no_proxy", "*", 1);
    AUTO_FREE char *url = xasprintf("socks5://127.0.0.1:%d", proxy_port);
    Kube *kube = connect_to("localhost", server_port, url);
    Task *asker = task_start(ask_once, kube);
    while (poll(&(struct pollfd){.fd = proxy, .events = POLLIN}, 1, 0) == 0) {
        assert_false(task_done(asker));
        task_sleep(5);
    }
    int fd = accept(proxy, NULL, NULL);
    char greeting[64], request[64] = "";
    await_bytes(fd, greeting, sizeof greeting);
    assert_int_equal(send(fd, "\5\0", 2, 0), 2);
    await_bytes(fd, request, sizeof request);
    static const char connect_by_name[] = "\5\1\0\3\11localhost";
    assert_memory_equal(request, connect_by_name, sizeof connect_by_name - 1);
    task_stop(&asker);
    kube_free(kube);
    close(fd), close(proxy), close(server);
}

static int all_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_socks_proxy_is_given_the_name_whatever_no_proxy_says)};
    return RUN_TABLE(warnings, check_warnings) + RUN_TABLE(relists, check_relist) +
           cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
    return sandbox_run(all_tests);
}
