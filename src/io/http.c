#include "io/http.h"

#include "base/str.h"
#include "io/http_pool.h"
#include "io/loop.h"

#include <arpa/inet.h>
#include <openssl/ssl.h>
#include <strings.h>

#define CONNECT_TIMEOUT (10 * SECOND)
/* A stream keeps its buffer for minutes, and mostly gets a line at a time. */
#define STREAM_BUFFER (4 * KIB)

typedef struct {
    Transfer transfer;
    const HttpRequest *request;
    HttpReply *reply;
    struct curl_slist *headers, *connect_to;
    size_t limit;
    bool over_limit;
    Millis heard_at;
} Exchange;

static void note_heard(Exchange *exchange)
{
    pool_note_heard(exchange->transfer.client);
    exchange->heard_at = http_client_heard_at(exchange->transfer.client);
}

static size_t on_body(char *bytes, size_t size, size_t count, void *context)
{
    Exchange *exchange = context;
    note_heard(exchange);
    pool_note_body(&exchange->transfer, size * count);
    exchange->over_limit = exchange->reply->body.len + size * count > exchange->limit;
    if (exchange->over_limit)
        return 0;
    buf_add(&exchange->reply->body, bytes, size * count);
    if (exchange->request->on_data)
        signal_notify(&exchange->transfer.progress);
    return size * count;
}

static const char *reply_header(CURL *easy, const char *name)
{
    struct curl_header *header;
    return curl_easy_header(easy, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK ? header->value
                                                                                   : NULL;
}

/* All of that name as the one list that they stand for, or NULL. */
static char *joined_headers(CURL *easy, const char *name)
{
    Buf list = {0};
    struct curl_header *header;
    for (size_t i = 0; curl_easy_header(easy, name, i, CURLH_HEADER, -1, &header) == CURLHE_OK; i++)
        buf_addf(&list, "%s%s", i ? ", " : "", header->value);
    return list.data;
}

static int reply_status(CURL *easy)
{
    long status = 0;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

static void read_headers(CURL *easy, HttpReply *reply)
{
    reply->status = reply_status(easy);
    curl_off_t seconds = 0;
    curl_easy_getinfo(easy, CURLINFO_RETRY_AFTER, &seconds);
    reply->retry_after = MIN(MAX(seconds, 0), 3600) * SECOND;
    const char *date = reply_header(easy, "Date");
    time_t server_time = date ? curl_getdate(date, NULL) : 0;
    reply->date = MAX(server_time, 0) * SECOND;
    /* GitHub's way to say the same. */
    const char *left = reply_header(easy, "X-RateLimit-Remaining");
    int64_t reset, now = (reply->date ?: clock_now()) / SECOND;
    if (!reply->retry_after && str_eq(left, "0") &&
        str_to_int(str_or(reply_header(easy, "X-RateLimit-Reset"), ""), &reset))
        reply->retry_after = MIN(MAX(reset, now) - now + 1, 3600) * SECOND;
    reply->etag = xstrdup(reply_header(easy, "ETag"));
    reply->challenge = xstrdup(reply_header(easy, "WWW-Authenticate"));
    reply->link = xstrdup(reply_header(easy, "Link"));
    reply->warnings = joined_headers(easy, "Warning");
}

static void set_blob(CURL *easy, CURLoption option, const char *pem, unsigned flags)
{
    if (!pem)
        return;
    struct curl_blob blob = {(void *)pem, strlen(pem), flags};
    curl_easy_setopt(easy, option, &blob);
}

bool http_host_is_loopback(const char *host)
{
    struct in_addr address;
    if (inet_pton(AF_INET, host, &address) == 1)
        return ntohl(address.s_addr) >> 24 == 127;
    return strcasecmp(host, "localhost") == 0 || str_eq(host, "[::1]");
}

/* As in Go, NO_PROXY does not apply to it, and a SOCKS proxy looks the name up itself. */
static void set_proxy(CURL *easy, const char *url)
{
    AUTO_FREE char *remote =
        str_starts(url, "socks5://") ? xasprintf("socks5h%s", strchr(url, ':')) : NULL;
    curl_easy_setopt(easy, CURLOPT_PROXY, remote ?: url);
    curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
}

/* libcurl verifies the URL's host, so the URL gets the other name and the socket the real one. */
static void rename_host(Exchange *exchange, CURLU *url, const char *host, const char *name)
{
    char *port = NULL;
    curl_url_get(url, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT);
    AUTO_FREE char *route = xasprintf("::%s:%s", host, port);
    AUTO_FREE char *header = xasprintf("Host: %s:%s", host, port);
    curl_free(port);
    exchange->connect_to = curl_slist_append(NULL, route);
    exchange->headers = curl_slist_append(exchange->headers, header);
    curl_easy_setopt(exchange->transfer.easy, CURLOPT_CONNECT_TO, exchange->connect_to);
    curl_url_set(url, CURLUPART_HOST, name, 0);
}

/* A controller keeps a mostly idle connection to each of its clusters. */
static CURLcode release_idle_buffers(CURL *easy, void *tls_context, void *unused)
{
    (void)easy, (void)unused;
    SSL_CTX_set_mode(tls_context, SSL_MODE_RELEASE_BUFFERS);
    return CURLE_OK;
}

static bool uses_openssl(void)
{
    return str_starts(curl_version_info(CURLVERSION_NOW)->ssl_version, "OpenSSL/");
}

static bool set_transport(Exchange *exchange, CURLU *url, Err *err)
{
    static const HttpTransport plain = {0};
    const HttpTransport *transport = exchange->request->transport ?: &plain;
    CURL *easy = exchange->transfer.easy;
    char *host = NULL;
    CURLUcode code = curl_url_set(url, CURLUPART_URL, exchange->request->url, 0);
    if (code || (code = curl_url_get(url, CURLUPART_HOST, &host, 0)))
        return err_input(err, "not a valid URL: %s", curl_url_strerror(code));
    /* As in Go, proxy variables do not apply to this machine. */
    if (transport->proxy_url || http_host_is_loopback(host))
        set_proxy(easy, str_or(transport->proxy_url, ""));
    if (transport->server_name)
        rename_host(exchange, url, host, transport->server_name);
    curl_free(host);
    curl_easy_setopt(easy, CURLOPT_CURLU, url);

    if (transport->ca_pem || transport->insecure) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    } else if (!str_empty(getenv("SSL_CERT_FILE"))) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, getenv("SSL_CERT_FILE"));
    }
    set_blob(easy, CURLOPT_CAINFO_BLOB, transport->ca_pem, CURL_BLOB_NOCOPY);
    /* Copied, as they may rotate while this request waits. */
    set_blob(easy, CURLOPT_SSLCERT_BLOB, transport->cert_pem, CURL_BLOB_COPY);
    set_blob(easy, CURLOPT_SSLKEY_BLOB, transport->key_pem, CURL_BLOB_COPY);
    if (uses_openssl())
        curl_easy_setopt(easy, CURLOPT_SSL_CTX_FUNCTION, release_idle_buffers);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, transport->insecure ? 0L : 1L);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, transport->insecure ? 0L : 2L);
    return true;
}

static bool set_request(Exchange *exchange, Err *err)
{
    const HttpRequest *request = exchange->request;
    CURL *easy = exchange->transfer.easy;
    for (const char *const *header = request->headers; header && *header; header++) {
        if (strpbrk(*header, "\r\n"))
            return err_input(err, "the header %.*s holds a line break",
                             (int)strcspn(*header, ":\r\n"), *header);
        exchange->headers = curl_slist_append(exchange->headers, *header);
    }
    if (request->body) {
        /* Older libcurl would sign this header, which it does not send. */
        if (!request->signature)
            exchange->headers = curl_slist_append(exchange->headers, "Expect:");
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body_len);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body);
    }
    if (request->signature) {
        curl_easy_setopt(easy, CURLOPT_AWS_SIGV4, request->signature->scope);
        curl_easy_setopt(easy, CURLOPT_USERNAME, request->signature->key_id);
        curl_easy_setopt(easy, CURLOPT_PASSWORD, request->signature->secret);
    }
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, exchange->headers);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "convoy/" CONVOY_VERSION);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, request->https_only ? "https" : "http,https");
    curl_easy_setopt(easy, CURLOPT_FOLLOWLOCATION, (long)request->follow_redirects);
    curl_easy_setopt(easy, CURLOPT_MAXREDIRS, 10L);
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, request->compressed ? "gzip" : NULL);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    /* Wait for a connection that may multiplex, which takes TLS, before opening another. */
    curl_easy_setopt(easy, CURLOPT_PIPEWAIT, (long)str_starts(request->url, "https:"));
    /* Giving up on a request must not block the loop until a name lookup ends. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, exchange);
    return true;
}

static bool explain_failure(Exchange *exchange, Err *err)
{
    const Transfer *transfer = &exchange->transfer;
    CURLcode code = transfer->result;
    exchange->reply->hopeless = code == CURLE_PEER_FAILED_VERIFICATION ||
                                code == CURLE_SSL_CERTPROBLEM || code == CURLE_SSL_CACERT_BADFILE ||
                                code == CURLE_UNSUPPORTED_PROTOCOL || exchange->over_limit;
    if (exchange->over_limit)
        return err_set(err, "the reply is larger than the limit of %zu KiB", exchange->limit / KIB);
    return err_set(err, "%s", str_or(transfer->error, curl_easy_strerror(code)));
}

static bool await_reply(Exchange *exchange, Err *err)
{
    const HttpRequest *request = exchange->request;
    Transfer *transfer = &exchange->transfer;
    Buf *body = &exchange->reply->body;
    Millis timeout = request->timeout ? request->timeout : MINUTE;
    Millis deadline = clock_steady() + timeout;
    size_t offered = 0;
    for (;;) {
        if (request->on_data && body->len != offered && reply_status(transfer->easy) / 100 == 2) {
            if (!request->on_data(request->context, body, err))
                return false;
            offered = body->len;
        }
        if (transfer->done)
            return transfer->result == CURLE_OK || explain_failure(exchange, err);
        if (task_cancelled())
            return err_cancelled(err);
        Millis now = clock_steady();
        Millis idle_deadline =
            request->idle_timeout ? exchange->heard_at + request->idle_timeout : NEVER;
        if (now >= MIN(deadline, idle_deadline))
            return err_set(err, "no answer in %s",
                           duration_text(now >= deadline ? timeout : request->idle_timeout).text);
        signal_wait(&transfer->progress, MIN(deadline, idle_deadline) - now);
    }
}

bool http_send(HttpClient *client, const HttpRequest *request, HttpReply *reply, Err *err)
{
    *reply = (HttpReply){0};
    if (task_cancelled())
        return err_cancelled(err);
    Exchange exchange = {.transfer.easy = curl_easy_init(),
                         .transfer.buffer_size =
                             request->on_data ? STREAM_BUFFER : CURL_MAX_WRITE_SIZE,
                         .transfer.single_server = request->single_server,
                         .transfer.fenced = request->fenced,
                         .request = request,
                         .reply = reply,
                         .limit = request->limit ? request->limit : 64 * MIB,
                         .heard_at = clock_steady()};
    CURLU *url = curl_url();
    bool ok = set_transport(&exchange, url, err) && set_request(&exchange, err);
    reply->hopeless = !ok;
    if (ok) {
        pool_start(client, &exchange.transfer);
        ok = await_reply(&exchange, err);
        pool_finish(client, &exchange.transfer, CURLE_ABORTED_BY_CALLBACK);
        read_headers(exchange.transfer.easy, reply);
    }
    reply->unsent = exchange.transfer.sends == 0;
    reply->resent = exchange.transfer.sends > 1;
    if (ok)
        pool_note_heard(client);
    curl_easy_cleanup(exchange.transfer.easy);
    curl_url_cleanup(url);
    curl_slist_free_all(exchange.headers);
    curl_slist_free_all(exchange.connect_to);
    return ok;
}

void http_reply_free(HttpReply *reply)
{
    buf_free(&reply->body);
    free(reply->etag);
    free(reply->challenge);
    free(reply->link);
    free(reply->warnings);
    *reply = (HttpReply){0};
}
