#include "web/web.h"

#include "base/log.h"
#include "base/str.h"
#include "control/source/source.h"
#include "io/server.h"
#include "io/task.h"
#include "web/push_report.h"

/* NAMESPACE/NAME of a GitRepository follows. */
#define PUSH_HOOK_PREFIX "/hooks/git/"

enum { STATUS_ACCEPTED = 202, STATUS_METHOD_NOT_ALLOWED = 405 };

static void answer(ServerReply *reply, int status, const char *text)
{
    reply->status = status;
    buf_addf(&reply->body, "%s\n", text);
}

/* The webhook by which GitHub or GitLab reports a push. */
static void handle_push(Controller *controller, const ServerRequest *request, ServerReply *reply)
{
    Source *source = source_find(controller, &git_source, request->path + strlen(PUSH_HOOK_PREFIX));
    PushReport report = {.github_event = server_request_header(request, "X-GitHub-Event"),
                         .github_signature = server_request_header(request, "X-Hub-Signature-256"),
                         .gitlab_event = server_request_header(request, "X-Gitlab-Event"),
                         .gitlab_token = server_request_header(request, "X-Gitlab-Token"),
                         .body = request->body,
                         .body_len = request->body_len};
    /* The same work and the same answer whether or not there is such a repository. */
    bool proven = push_report_proves(&report, source ? source->webhook_secret : NULL) && source;
    if (!str_eq(request->method, "POST")) {
        answer(reply, STATUS_METHOD_NOT_ALLOWED, "only POST is allowed");
    } else if (!proven) {
        answer(reply, HTTP_UNAUTHORIZED, "no webhook has this address and secret");
    } else if (push_report_is_push(&report)) {
        log_debug("GitRepository %s: a push was reported", source->managed.key);
        source_note_push(source);
        answer(reply, STATUS_ACCEPTED, "fetching");
    } else {
        buf_adds(&reply->body, "not a push; ignored\n");
    }
}

static void route(void *controller, const ServerRequest *request, ServerReply *reply)
{
    if (str_starts(request->path, PUSH_HOOK_PREFIX))
        handle_push(controller, request, reply);
    else
        answer(reply, HTTP_NOT_FOUND, "not found");
}

bool web_serve(Controller *controller, const void *address, Err *err)
{
    ServerOptions options = {.address = address, .handler = route, .context = controller};
    HttpServer *server = http_server_start(&options, err);
    if (!server)
        return false;
    log_info("listening on %s", http_server_address(server));
    task_sleep(NEVER);
    http_server_stop(server);
    return true;
}
