#include "web/dashboard/routes.h"

#include "base/codec.h"
#include "base/log.h"
#include "web/dashboard/access.h"
#include "web/dashboard/files.h"

#define API "/api/"
#define CONTENT_JSON "application/json"

enum { HTTP_METHOD_NOT_ALLOWED = 405, HTTP_BAD_GATEWAY = 502 };
enum { MOST_CONNECTIONS = 1000, LEAST_COMPRESSED = 4096 };

typedef struct {
    const DashboardOptions *options;
    Answerer answerer;
    Viewers viewers;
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
    dashboard->options->announce(url, first);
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

static void send_failure(ServerReply *reply, const Err *err)
{
    int status = err->kind == ERR_INPUT ? HTTP_BAD_REQUEST : HTTP_BAD_GATEWAY;
    refuse(reply, err->status == HTTP_CONFLICT ? HTTP_CONFLICT : status, err->text);
}

static void send_changes(Sight sight, const ServerRequest *request, ServerReply *reply)
{
    int64_t since;
    if (!str_to_int(str_or(server_request_param(request, "since").value, "0"), &since) ||
        since < 0) {
        refuse(reply, HTTP_BAD_REQUEST, "since is not a position");
        return;
    }
    PageState page = {(uint64_t)since, server_request_param(request, "view").value,
                      *server_request_param(request, "now").value};
    Err err;
    reply->content_type = CONTENT_JSON;
    if (!sight_await(sight, &page, &reply->body, &err))
        send_failure(reply, &err);
}

static void send_answer(Answerer *answerer, Viewer *viewer, const ServerRequest *request,
                        ServerReply *reply)
{
    Err err;
    /* An action is not left half done because its page was closed. */
    bool acts = str_eq(request->path, API "act"), was_shielded = acts && task_shield();
    json_t *answer = dashboard_answer(answerer, viewer, request->path + strlen(API), request, &err);
    if (acts)
        task_unshield(was_shielded);
    if (answer)
        send_json(reply, answer);
    else
        send_failure(reply, &err);
}

/* person is NULL on loopback. */
static void serve(Dashboard *dashboard, const Person *person, const ServerRequest *request,
                  ServerReply *reply)
{
    Viewer *viewer = viewers_enter(&dashboard->viewers, person);
    if (str_eq(request->path, API "changes"))
        send_changes((Sight){dashboard->answerer.model, &viewer->rights}, request, reply);
    else if (str_eq(request->path, API "act") && dashboard->options->settings.read_only)
        refuse(reply, HTTP_FORBIDDEN, "this dashboard is read-only");
    else
        send_answer(&dashboard->answerer, viewer, request, reply);
    viewer_leave(viewer);
}

static void serve_starter(Dashboard *dashboard, const ServerRequest *request, ServerReply *reply)
{
    const char *authorization = server_request_header(request, "Authorization");
    if (str_eq(request->path, API "session"))
        open_session(dashboard, authorization, reply);
    else if (dashboard_access_admits(&dashboard->access, authorization))
        serve(dashboard, NULL, request, reply);
    else
        refuse(reply, HTTP_UNAUTHORIZED, "open the address that `convoy ui` has printed last");
}

static void serve_person(Dashboard *dashboard, const ServerRequest *request, ServerReply *reply)
{
    SiteHeaders site = {server_request_header(request, "Host"),
                        server_request_header(request, "Origin"),
                        server_request_header(request, "Sec-Fetch-Site"),
                        server_request_header(request, "X-Convoy-Page")};
    CLEANUP(person_free) Person person = {0};
    Err err;
    if (!dashboard_request_is_own(&site))
        refuse(reply, HTTP_FORBIDDEN, "the dashboard answers only its own pages");
    else if (person_read(server_request_header(request, "Authorization"),
                         &dashboard->options->claims, &person, &err))
        serve(dashboard, &person, request, reply);
    else
        refuse(reply, err.status, err.text);
}

/* It also keeps small what many pages wait for at once. */
static void compress(const ServerRequest *request, ServerReply *reply)
{
    if (reply->body.len < LEAST_COMPRESSED || !server_request_accepts_gzip(request))
        return;
    AUTO_BUF Buf plain = reply->body, packed = {0};
    gzip_compress(plain.data, plain.len, &packed);
    reply->body = (Buf){0};
    buf_add(&reply->body, packed.data, packed.len);
    server_reply_header(reply, "Content-Encoding", "gzip");
}

static void handle(void *context, const ServerRequest *request, ServerReply *reply)
{
    Dashboard *dashboard = context;
    for (size_t i = 0; i < COUNT(headers); i++)
        server_reply_header(reply, headers[i][0], headers[i][1]);
    bool is_shared = dashboard->options->socket;
    const char *method =
        str_eq(request->path, API "session") || str_eq(request->path, API "act") ? "POST" : "GET";
    if (!is_shared && !dashboard_request_is_local(server_request_header(request, "Host"),
                                                  server_request_header(request, "Origin"))) {
        refuse(reply, HTTP_FORBIDDEN, "the dashboard answers only its own pages, on loopback");
    } else if (!str_eq(request->method, method)) {
        server_reply_header(reply, "Allow", method);
        refuse(reply, HTTP_METHOD_NOT_ALLOWED, "that takes another method");
    } else if (!str_starts(request->path, API)) {
        send_file(request->path, reply);
    } else {
        (is_shared ? serve_person : serve_starter)(dashboard, request, reply);
    }
    compress(request, reply);
}

bool dashboard_run(Kube *kube, const DashboardOptions *options, Err *err)
{
    const DashboardSettings *settings = &options->settings;
    DashboardModel *model =
        dashboard_model_start(kube, settings->flags->namespace, settings->controller_namespace);
    Dashboard dashboard = {options, {settings, kube, .model = model}, .viewers.kube = kube};
    dashboard_access_init(&dashboard.access);
    AUTO_FREE char *address = xasprintf("127.0.0.1:%d", options->port);
    HttpServer *server = dashboard.server =
        http_server_start(&(ServerOptions){.address = address,
                                           .socket = options->socket,
                                           .handler = handle,
                                           .context = &dashboard,
                                           /* For other ports' cookies, or a token's groups. */
                                           .header_limit = 64 * KIB,
                                           .body_limit = 4 * KIB,
                                           .connection_limit = MOST_CONNECTIONS,
                                           .keep_alive = 30 * SECOND,
                                           .any_method = true,
                                           .may_wait = true},
                          err);
    if (server) {
        if (options->socket)
            log_info("serving the dashboard on %s", options->socket);
        else
            announce_address(&dashboard, true);
        task_sleep(NEVER);
        http_server_stop(server);
    }
    viewers_free(&dashboard.viewers);
    map_free(&dashboard.answerer.acting_on);
    dashboard_model_stop(model);
    return server != NULL;
}
