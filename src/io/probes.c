#include "io/probes.h"

#include "base/log.h"
#include "base/metrics.h"
#include "base/str.h"

#include <microhttpd.h>

bool probes_answer(const Probes *probes, const ServerRequest *request, ServerReply *reply)
{
    bool metrics = str_eq(request->path, "/metrics"), readiness = str_eq(request->path, "/readyz");
    if (!metrics && !readiness && !str_eq(request->path, "/healthz"))
        return false;
    if (!str_eq(request->method, "GET") && !str_eq(request->method, "HEAD")) {
        reply->status = MHD_HTTP_METHOD_NOT_ALLOWED;
        server_reply_header(reply, "Allow", "GET, HEAD");
        buf_adds(&reply->body, "only GET and HEAD\n");
    } else if (metrics) {
        reply->content_type = METRICS_CONTENT_TYPE;
        metrics_write(&reply->body);
    } else {
        const char *why =
            readiness && probes->why_not_ready ? probes->why_not_ready(probes->context) : NULL;
        reply->status = why ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_OK;
        buf_addf(&reply->body, "%s\n", why ?: "ok");
    }
    return true;
}

static void route(void *probes, const ServerRequest *request, ServerReply *reply)
{
    if (probes_answer(probes, request, reply))
        return;
    reply->status = MHD_HTTP_NOT_FOUND;
    buf_adds(&reply->body, "not found\n");
}

HttpServer *probes_start(const char *address, Probes *probes, Err *err)
{
    ServerOptions options = {.address = address,
                             .handler = route,
                             .context = probes,
                             .body_limit = KIB,
                             .any_method = true};
    HttpServer *server = http_server_start(&options, err);
    if (server)
        log_info("metrics and probes on %s", http_server_address(server));
    return server;
}
