#include "io/server_exchange.h"

#include "base/str.h"

#include <event2/buffer.h>
#include <event2/http.h>
#include <stdio.h>
#include <time.h>

static const char *method_name(enum evhttp_cmd_type method)
{
    switch (method) {
    case EVHTTP_REQ_POST:
        return "POST";
    case EVHTTP_REQ_HEAD:
        return "HEAD";
    case EVHTTP_REQ_OPTIONS:
        return "OPTIONS";
    case EVHTTP_REQ_PUT:
        return "PUT";
    case EVHTTP_REQ_PATCH:
        return "PATCH";
    case EVHTTP_REQ_DELETE:
        return "DELETE";
    default:
        return "GET";
    }
}

/* Gives the new length, which is never greater. */
static size_t decode_in_place(char *text)
{
    size_t len = strcspn(text, "%+");
    if (!text[len])
        return len;
    AUTO_FREE char *decoded = evhttp_uridecode(text, true, &len);
    if (!decoded)
        abort();
    memcpy(text, decoded, len + 1);
    return len;
}

/* evhttp's own gives up on the whole query at a name without "=", and cuts values at a NUL. The
 * result points into query. */
static ServerParam *split_query(char *query, size_t *count)
{
    ServerParam *params = NULL;
    for (char *value; (value = strsep(&query, "&"));) {
        char *name = strsep(&value, "=");
        if (!*name || decode_in_place(name) != strlen(name))
            continue;
        size_t len = value ? decode_in_place(value) : 0;
        *ARRAY_PUSH(params, *count) = (ServerParam){name, value ?: "", len};
    }
    return params;
}

/* evhttp would format it for each reply, which takes as long as parsing the request line. */
static const char *date_now(void)
{
    static char text[40];
    static time_t made_at;
    time_t now = time(NULL);
    if (now != made_at)
        evutil_date_rfc1123(text, sizeof text, gmtime_r(&now, &(struct tm){0}));
    made_at = now;
    return text;
}

static void add_body(struct evhttp_request *exchange, ServerReply *reply)
{
    if (reply->status == HTTP_NOCONTENT || reply->status == HTTP_NOTMODIFIED)
        return;
    server_reply_header(reply, "Content-Type", reply->content_type);
    struct evbuffer *output = evhttp_request_get_output_buffer(exchange);
    if (evhttp_request_get_command(exchange) == EVHTTP_REQ_HEAD) {
        char len[24];
        snprintf(len, sizeof len, "%zu",
                 reply->shared ? shared_body_len(reply->shared) : reply->body.len);
        server_reply_header(reply, "Content-Length", len);
    } else if (reply->shared) {
        shared_body_append(reply->shared, output);
    } else {
        evbuffer_add(output, buf_text(&reply->body), reply->body.len);
    }
}

int exchange_handle(struct evhttp_request *exchange, const ServerOptions *options)
{
    const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(exchange);
    struct evbuffer *input = evhttp_request_get_input_buffer(exchange);
    ServerRequest request = {.method = method_name(evhttp_request_get_command(exchange)),
                             .path = str_or(evhttp_uri_get_path(uri), "/"),
                             .body_len = evbuffer_get_length(input),
                             .headers = evhttp_request_get_input_headers(exchange)};
    request.body = request.body_len ? (const char *)evbuffer_pullup(input, -1) : "";
    AUTO_FREE char *query = xstrdup(evhttp_uri_get_query(uri));
    AUTO_FREE ServerParam *params = split_query(query, &request.param_count);
    request.params = params;

    ServerReply reply = {.status = HTTP_OK,
                         .content_type = "text/plain; charset=utf-8",
                         .headers = evhttp_request_get_output_headers(exchange)};
    options->handler(options->context, &request, &reply);
    server_reply_header(&reply, "Date", date_now());
    add_body(exchange, &reply);
    buf_free(&reply.body);
    return reply.status;
}

const char *server_request_header(const ServerRequest *request, const char *name)
{
    return evhttp_find_header(request->headers, name);
}

const ServerParam *server_request_find_param(const ServerRequest *request, const char *name)
{
    for (size_t i = 0; i < request->param_count; i++)
        if (strcmp(request->params[i].name, name) == 0)
            return &request->params[i];
    return NULL;
}

const char *server_request_param(const ServerRequest *request, const char *name)
{
    const ServerParam *param = server_request_find_param(request, name);
    return param && strlen(param->value) == param->len ? param->value : NULL;
}

void server_reply_header(ServerReply *reply, const char *name, const char *value)
{
    if (!strpbrk(value, "\r\n"))
        evhttp_add_header(reply->headers, name, value);
}
