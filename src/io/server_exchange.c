#include "io/server_exchange.h"

#include "base/json.h"
#include "base/str.h"

#include <microhttpd.h>
#include <strings.h>

Exchange *exchange_new(struct MHD_Connection *connection, const char *target)
{
    target = str_or(target, "/");
    /* A request that was meant for a proxy names the host too. */
    if (str_starts(target, "http://") || str_starts(target, "https://")) {
        target = strchr(target, ':') + strlen("://");
        target += strcspn(target, "/?");
    }
    size_t len = strcspn(target, "?#");
    Exchange *exchange = NEW(Exchange);
    exchange->connection = connection;
    exchange->path = len ? xstrndup(target, len) : xstrdup("/");
    return exchange;
}

void exchange_free(Exchange *exchange)
{
    if (!exchange)
        return;
    if (exchange->response)
        MHD_destroy_response(exchange->response);
    buf_free(&exchange->body);
    free(exchange->path);
    free(exchange);
}

static void release_shared(void *body)
{
    shared_body_release(body);
}

/* Frees what the reply holds. */
static void decide(Exchange *exchange, ServerReply *reply)
{
    size_t len = reply->body.len;
    struct MHD_Response *response =
        reply->shared
            ? MHD_create_response_from_buffer_with_free_callback_cls(
                  shared_body_len(reply->shared), (void *)shared_body_bytes(reply->shared),
                  release_shared, shared_body_hold(reply->shared))
            : MHD_create_response_from_buffer_with_free_callback(len, buf_take(&reply->body), free);
    if (!response)
        abort();
    if (reply->status != MHD_HTTP_NO_CONTENT && reply->status != MHD_HTTP_NOT_MODIFIED)
        MHD_add_response_header(response, "Content-Type", reply->content_type);
    for (size_t at = 0; at < reply->headers.len;) {
        const char *name = reply->headers.data + at, *value = name + strlen(name) + 1;
        MHD_add_response_header(response, name, value);
        at = (size_t)(value - reply->headers.data) + strlen(value) + 1;
    }
    buf_free(&reply->headers);
    buf_free(&reply->body);
    exchange->status = reply->status;
    exchange->response = response;
}

static ServerReply plain_reply(int status)
{
    return (ServerReply){.status = status, .content_type = "text/plain; charset=utf-8"};
}

void exchange_refuse(Exchange *exchange, int status)
{
    ServerReply reply = plain_reply(status);
    buf_addf(&reply.body, "%s\n", MHD_get_reason_phrase_for((unsigned)status));
    server_reply_header(&reply, "Connection", "close");
    decide(exchange, &reply);
}

static bool is_allowed(const char *method, bool any)
{
    static const char *const methods[] = {"GET", "POST",  "HEAD",  "OPTIONS",
                                          "PUT", "PATCH", "DELETE"};
    for (size_t i = 0; i < (any ? COUNT(methods) : 2); i++)
        if (str_eq(method, methods[i]))
            return true;
    return false;
}

void exchange_take_headers(Exchange *exchange, const char *method, const ServerOptions *options)
{
    exchange->method = method;
    const char *length =
        MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, "Content-Length");
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE);
    if (info && info->header_size > options->header_limit)
        exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST);
    else if (length && strtoull(length, NULL, 10) > options->body_limit)
        exchange_refuse(exchange, MHD_HTTP_CONTENT_TOO_LARGE);
    else if (!is_allowed(method, options->any_method))
        exchange_refuse(exchange, MHD_HTTP_NOT_IMPLEMENTED);
}

/* No reply can be sent in the middle of a chunked body, so what is too much is read and dropped. */
void exchange_take_body(Exchange *exchange, const char *bytes, size_t len, size_t limit)
{
    if (exchange->status)
        return;
    if (exchange->body.len + len > limit)
        exchange_refuse(exchange, MHD_HTTP_CONTENT_TOO_LARGE);
    else
        buf_add(&exchange->body, bytes, len);
}

typedef struct {
    ServerParam *items;
    size_t count;
} Params;

static enum MHD_Result add_param(void *context, enum MHD_ValueKind kind, const char *name,
                                 size_t name_len, const char *value, size_t len)
{
    (void)kind;
    Params *params = context;
    if (name_len && strlen(name) == name_len)
        *ARRAY_PUSH(params->items, params->count) = (ServerParam){name, value ?: "", len};
    return MHD_YES;
}

void exchange_handle(Exchange *exchange, const ServerOptions *options)
{
    Params params = {0};
    MHD_get_connection_values_n(exchange->connection, MHD_GET_ARGUMENT_KIND, add_param, &params);
    ServerRequest request = {.method = exchange->method,
                             .path = exchange->path,
                             .body = buf_text(&exchange->body),
                             .body_len = exchange->body.len,
                             .params = params.items,
                             .param_count = params.count,
                             .connection = exchange->connection};
    ServerReply reply = plain_reply(MHD_HTTP_OK);
    options->handler(options->context, &request, &reply);
    free(params.items);
    decide(exchange, &reply);
}

bool exchange_send(Exchange *exchange, bool keep_alive)
{
    if (!keep_alive)
        MHD_add_response_header(exchange->response, "Connection", "close");
    return MHD_queue_response(exchange->connection, (unsigned)exchange->status,
                              exchange->response) == MHD_YES;
}

const char *server_request_header(const ServerRequest *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

ServerParam server_request_param(const ServerRequest *request, const char *name)
{
    for (size_t i = request->param_count; i-- > 0;)
        if (strcmp(request->params[i].name, name) == 0)
            return request->params[i];
    return (ServerParam){.value = ""};
}

void server_reply_error(ServerReply *reply, int status, const char *kind, const char *value)
{
    AUTO_JSON json_t *body = json_pack("{ssss}", "kind", kind, "value", value);
    reply->status = status;
    reply->content_type = "application/json";
    json_write(body, &reply->body);
}

void server_reply_header(ServerReply *reply, const char *name, const char *value)
{
    if (strpbrk(value, "\r\n"))
        return;
    buf_add(&reply->headers, name, strlen(name) + 1);
    buf_add(&reply->headers, value, strlen(value) + 1);
}

/* "q=0", "q=0.000" and the like. */
static bool is_refusal(char *weight)
{
    weight = weight ? str_trim(weight) : NULL;
    return weight && strncasecmp(weight, "q=0", 3) == 0 && !weight[3 + strspn(weight + 3, ".0")];
}

bool server_request_accepts_gzip(const ServerRequest *request)
{
    AUTO_FREE char *list = xstrdup(server_request_header(request, "Accept-Encoding"));
    bool any = false;
    for (char *rest = list, *weight; (weight = strsep(&rest, ","));) {
        const char *coding = str_trim(strsep(&weight, ";"));
        if (strcasecmp(coding, "gzip") == 0 || strcasecmp(coding, "x-gzip") == 0)
            return !is_refusal(weight);
        if (str_eq(coding, "*"))
            any = !is_refusal(weight);
    }
    return any;
}
