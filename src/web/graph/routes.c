/* The Cincinnati protocol, in Fedora CoreOS's dialect and in OpenShift's. */
#include "base/log.h"
#include "graph/model/wariness.h"
#include "io/loop.h"
#include "web/graph/metrics.h"

#include <microhttpd.h>

#define JSON_TYPE "application/json"
#define OPENSHIFT_TYPE "application/vnd.redhat.cincinnati.v1+json"
#define METHODS "GET, HEAD, OPTIONS"

enum { REPORTED_PER_GRAPH = 20, LONGEST_SHOWN = 200 };

static Metric errors = {"convoy_graph_errors_total", "Requests that were refused.", METRIC_COUNTER,
                        .labels = {"kind"}};

/* Clients use the kind as a metric's label, so there are only these. */
typedef struct {
    int status;
    const char *kind;
} Refusal;

static const Refusal missing_params = {400, "missing_params"},
                     invalid_params = {400, "invalid_params"},
                     does_not_exist = {404, "does_not_exist"},
                     method_not_allowed = {405, "method_not_allowed"},
                     invalid_content_type = {406, "invalid_content_type"},
                     service_unavailable = {503, "service_unavailable"};

PRINTF(3, 4) static void refuse(ServerReply *reply, Refusal refusal, const char *format, ...)
{
    char value[MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    message_vformat(value, format, args);
    va_end(args);
    server_reply_error(reply, refusal.status, refusal.kind, value);
    server_reply_header(reply, "Cache-Control", "no-store");
    SERIES(errors, refusal.kind)->value++;
}

static bool is_text(ServerParam given)
{
    return strlen(given.value) == given.len;
}

/* Such a machine booted something that the graph does not list, and will never update. */
static void notice_unknown_client(GraphView *view, const char *stream, const ServerRequest *request)
{
    const char *payload = server_request_param(request, "os_checksum").value;
    if (!*payload || map_get(&view->payloads, payload))
        return;
    view->unknown_clients->value++;
    if (view->reported.count >= REPORTED_PER_GRAPH || strlen(payload) > LONGEST_SHOWN ||
        map_put(&view->reported, payload, view))
        return;
    log_warn("stream %s, %s: a client runs \"%s\" (version \"%.64s\"), which is not in the graph",
             stream, str_or(view->graph->basearch, "any architecture"), payload,
             server_request_param(request, "os_version").value);
}

static double wariness_of(const ServerRequest *request)
{
    ServerParam id = server_request_param(request, "node_uuid"),
                asked = server_request_param(request, "rollout_wariness");
    double wariness;
    if (!is_text(asked) || !wariness_parse(asked.value, &wariness))
        wariness = wariness_of_id(id.value, id.len);
    graph_metrics_count_client(id.value, id.len, wariness);
    return wariness;
}

static void refuse_absent_stream(const GraphSite *site, const char *name, ServerReply *reply)
{
    const LoadedStream *loaded = map_get(&site->folder.loaded, name);
    if (!site->streams.count)
        refuse(reply, service_unavailable, "no stream has been loaded yet");
    else if (loaded && loaded->refused)
        refuse(reply, service_unavailable, "stream \"%s\" has not been loaded yet", name);
    else
        refuse(reply, does_not_exist, "there is no stream \"%.*s\"", LONGEST_SHOWN, name);
}

static void answer_coreos(GraphSite *site, const ServerRequest *request, ServerReply *reply)
{
    graph_metrics_count_request();
    ServerParam stream = server_request_param(request, "stream"),
                basearch = server_request_param(request, "basearch"),
                oci = server_request_param(request, "oci");
    if (!stream.len || !basearch.len) {
        refuse(reply, missing_params, "the query needs %s",
               stream.len     ? "basearch"
               : basearch.len ? "stream"
                              : "basearch and stream");
        return;
    }
    if (!is_text(stream) || !is_text(basearch)) {
        refuse(reply, invalid_params, "basearch and stream cannot hold a NUL");
        return;
    }
    if (oci.name && !(is_text(oci) && (str_eq(oci.value, "true") || str_eq(oci.value, "false")))) {
        refuse(reply, invalid_params, "oci must be true or false");
        return;
    }
    ServedStream *served = map_get(&site->streams, stream.value);
    if (!served) {
        refuse_absent_stream(site, stream.value, reply);
        return;
    }
    GraphView *view = graph_site_view(served, basearch.value, str_eq(oci.value, "true"));
    if (!view) {
        refuse(reply, does_not_exist, "stream \"%s\" has no architecture \"%.*s\"", stream.value,
               LONGEST_SHOWN, basearch.value);
        return;
    }
    view->requests->value++;
    notice_unknown_client(view, stream.value, request);
    reply->content_type = JSON_TYPE;
    server_reply_header(reply, "Vary", "Accept-Encoding");
    graph_reply_send(graph_site_reply(site, view, wariness_of(request), clock_now() / SECOND),
                     request, reply);
}

/* NULL if there is none. The header counts as one string, as it does for OpenShift's own server. */
static const char *openshift_type_for(const char *accept)
{
    static const char *const plain[] = {JSON_TYPE, "application/*", "*/*", "*"};
    if (!accept || str_eq(accept, OPENSHIFT_TYPE))
        return OPENSHIFT_TYPE;
    return STR_IN(accept, plain) ? JSON_TYPE : NULL;
}

static void answer_openshift(GraphSite *site, const ServerRequest *request, ServerReply *reply)
{
    graph_metrics_count_openshift_request();
    const char *type = openshift_type_for(server_request_header(request, "Accept"));
    ServerParam channel = server_request_param(request, "channel"),
                arch = server_request_param(request, "arch");
    if (!type) {
        refuse(reply, invalid_content_type, "Accept must be %s or %s", JSON_TYPE, OPENSHIFT_TYPE);
    } else if (!channel.name) {
        refuse(reply, missing_params, "the query needs channel");
    } else if (!is_text(channel) || !openshift_is_channel_name(channel.value)) {
        refuse(reply, invalid_params, "channel must be lower-case letters, digits, '.' and '-'");
    } else if (arch.name && (!is_text(arch) || !openshift_is_arch_name(arch.value))) {
        refuse(reply, invalid_params, "arch must be lower-case letters and digits");
    } else if (!site->openshift) {
        refuse(reply, service_unavailable, "the graph has not been loaded yet");
    } else {
        reply->content_type = type;
        server_reply_header(reply, "Vary", "Accept, Accept-Encoding, Origin");
        graph_reply_send(graph_site_openshift_reply(site, channel.value,
                                                    str_or(arch.value, OPENSHIFT_DEFAULT_ARCH)),
                         request, reply);
    }
}

typedef enum { DIALECT_NONE, DIALECT_COREOS, DIALECT_OPENSHIFT } Dialect;

static Dialect dialect_of(const GraphSite *site, const ServerRequest *request)
{
    bool coreos = site->has_streams && str_eq(request->path, "/v1/graph");
    if (site->has_openshift && str_starts(request->path, site->openshift_prefix)) {
        const char *rest = request->path + strlen(site->openshift_prefix);
        /* With no prefix the two share a path. */
        if ((str_eq(rest, "/graph") || str_eq(rest, "/v1/graph")) &&
            (!coreos || server_request_param(request, "channel").name))
            return DIALECT_OPENSHIFT;
    }
    return coreos ? DIALECT_COREOS : DIALECT_NONE;
}

static void allow_origin(Dialect dialect, const ServerRequest *request, ServerReply *reply)
{
    const char *origin = server_request_header(request, "Origin");
    const char *allowed = dialect == DIALECT_OPENSHIFT ? origin : "*";
    if (allowed)
        server_reply_header(reply, "Access-Control-Allow-Origin", allowed);
    if (origin)
        server_reply_header(reply, "Access-Control-Expose-Headers", "ETag");
}

static void answer_options(const ServerRequest *request, ServerReply *reply)
{
    reply->status = MHD_HTTP_NO_CONTENT;
    server_reply_header(reply, "Allow", METHODS);
    server_reply_header(reply, "Access-Control-Allow-Methods", METHODS);
    const char *headers = server_request_header(request, "Access-Control-Request-Headers");
    if (headers)
        server_reply_header(reply, "Access-Control-Allow-Headers", headers);
}

void graph_route(void *site, const ServerRequest *request, ServerReply *reply)
{
    Dialect dialect = dialect_of(site, request);
    allow_origin(dialect, request, reply);
    if (dialect == DIALECT_NONE) {
        refuse(reply, does_not_exist, "there is no graph at this path");
    } else if (str_eq(request->method, "OPTIONS")) {
        answer_options(request, reply);
    } else if (!str_eq(request->method, "GET") && !str_eq(request->method, "HEAD")) {
        server_reply_header(reply, "Allow", METHODS);
        refuse(reply, method_not_allowed, "a graph is read with GET");
    } else if (dialect == DIALECT_COREOS) {
        answer_coreos(site, request, reply);
    } else {
        answer_openshift(site, request, reply);
    }
}
