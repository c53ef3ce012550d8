#include "web/dashboard/routes.h"

#include "web/dashboard/access.h"
#include "web/dashboard/files.h"

#define API "/api/"
#define CONTENT_JSON "application/json"

enum { HTTP_METHOD_NOT_ALLOWED = 405, HTTP_BAD_GATEWAY = 502 };

typedef struct {
    Answerer *answerer;
    AnnounceFn *announce;
    DashboardAccess access;
    HttpServer *server;
} Dashboard;

/* With no trusted types, the browser refuses to make markup of a string, whatever a script does. */
static const char *const headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
     "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'; trusted-types 'none'"},
    {"Cache-Control", "no-store"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"},
};

static const char *const content_types[][2] = {
    {".html", "text/html; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".svg", "image/svg+xml"},
};

static void send_json(ServerReply *reply, json_t *owned)
{
    reply->content_type = CONTENT_JSON;
    json_write(owned, &reply->body);
    json_decref(owned);
}

static void refuse(ServerReply *reply, int status, const char *why)
{
    reply->status = status;
    send_json(reply, json_pack("{ss}", "error", why));
}

static void announce_address(const Dashboard *dashboard, bool first)
{
    /* A fragment is never sent, so the token reaches no log, and no link preview uses it up. */
    AUTO_FREE char *url = xasprintf("http://%s/#token=%s", http_server_address(dashboard->server),
                                    dashboard->access.token);
    dashboard->announce(url, first);
}

static void open_session(Dashboard *dashboard, const char *authorization, ServerReply *reply)
{
    if (!dashboard_access_redeem(&dashboard->access, authorization)) {
        refuse(reply, HTTP_UNAUTHORIZED, "the token is wrong, or has been used");
        return;
    }
    send_json(reply, json_pack("{ss}", "key", dashboard->access.key));
    announce_address(dashboard, false);
}

static void send_file(const char *path, ServerReply *reply)
{
    const DashboardFile *file = dashboard_files;
    while (file->path && !str_eq(file->path, str_eq(path, "/") ? "/index.html" : path))
        file++;
    if (!file->path) {
        refuse(reply, HTTP_NOT_FOUND, "there is no such page");
        return;
    }
    for (size_t i = 0; i < COUNT(content_types); i++)
        if (str_ends(file->path, content_types[i][0]))
            reply->content_type = content_types[i][1];
    buf_adds(&reply->body, file->text);
}

static void send_changes(DashboardModel *model, const ServerRequest *request, ServerReply *reply)
{
    int64_t since;
    if (!str_to_int(str_or(server_request_param(request, "since").value, "0"), &since) ||
        since < 0) {
        refuse(reply, HTTP_BAD_REQUEST, "since is not a position");
        return;
    }
    reply->content_type = CONTENT_JSON;
    dashboard_model_await(model, (uint64_t)since, &reply->body);
}

static void send_answer(Answerer *answerer, const ServerRequest *request, ServerReply *reply)
{
    Err err;
    json_t *answer = dashboard_answer(answerer, request->path + strlen(API), request, &err);
    if (answer)
        send_json(reply, answer);
    else
        refuse(reply, err.kind == ERR_INPUT ? HTTP_BAD_REQUEST : HTTP_BAD_GATEWAY, err.text);
}

static void handle(void *context, const ServerRequest *request, ServerReply *reply)
{
    Dashboard *dashboard = context;
    for (size_t i = 0; i < COUNT(headers); i++)
        server_reply_header(reply, headers[i][0], headers[i][1]);
    const char *authorization = server_request_header(request, "Authorization");
    bool for_session = str_eq(request->path, API "session");
    const char *method = for_session ? "POST" : "GET";
    if (!dashboard_request_is_local(server_request_header(request, "Host"),
                                    server_request_header(request, "Origin"))) {
        refuse(reply, HTTP_FORBIDDEN, "the dashboard answers only its own pages, on loopback");
    } else if (!str_eq(request->method, method)) {
        server_reply_header(reply, "Allow", method);
        refuse(reply, HTTP_METHOD_NOT_ALLOWED, "the dashboard is read-only");
    } else if (for_session) {
        open_session(dashboard, authorization, reply);
    } else if (!str_starts(request->path, API)) {
        send_file(request->path, reply);
    } else if (!dashboard_access_admits(&dashboard->access, authorization)) {
        refuse(reply, HTTP_UNAUTHORIZED, "open the address that `convoy ui` has printed last");
    } else if (str_eq(request->path, API "changes")) {
        send_changes(dashboard->answerer->model, request, reply);
    } else {
        send_answer(dashboard->answerer, request, reply);
    }
}

bool dashboard_run(Answerer *answerer, int port, AnnounceFn *announce, Err *err)
{
    Dashboard dashboard = {answerer, .announce = announce};
    dashboard_access_init(&dashboard.access);
    answerer->model = dashboard_model_start(answerer->kube, answerer->flags->namespace);
    AUTO_FREE char *address = xasprintf("127.0.0.1:%d", port);
    HttpServer *server = dashboard.server =
        http_server_start(&(ServerOptions){.address = address,
                                           .handler = handle,
                                           .context = &dashboard,
                                           /* Other ports' cookies come too. */
                                           .header_limit = 64 * KIB,
                                           .body_limit = KIB,
                                           .keep_alive = 30 * SECOND,
                                           .any_method = true,
                                           .may_wait = true},
                          err);
    if (server) {
        announce_address(&dashboard, true);
        task_sleep(NEVER);
        http_server_stop(server);
    }
    dashboard_model_stop(answerer->model);
    answerer_free_graphs(answerer);
    return server != NULL;
}
