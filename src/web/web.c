#include "web/web.h"

#include "base/log.h"
#include "base/str.h"
#include "io/task.h"
#include "web/push_hook.h"

static void route(void *controller, const ServerRequest *request, ServerReply *reply)
{
    if (str_starts(request->path, PUSH_HOOK_PREFIX)) {
        push_hook_handle(controller, request, reply);
        return;
    }
    reply->status = HTTP_NOT_FOUND;
    buf_adds(&reply->body, "not found\n");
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
