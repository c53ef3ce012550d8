#include "nodes/cycle/probe.h"

#include "base/regex.h"
#include "base/str.h"
#include "io/http.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <openssl/err.h>
#include <openssl/pem.h>

#define REPLY_LIMIT (4 * MIB)
#define DEFAULT_TIMEOUT (5 * SECOND)
#define SPACE " \t\r\n"

const char *node_internal_ip(const json_t *node)
{
    const char *last = NULL;
    size_t i;
    const json_t *address;
    json_array_foreach (json_at(node, "status.addresses"), i, address)
        if (str_eq(json_str(address, "type"), "InternalIP"))
            last = json_str(address, "address");
    return last;
}

/* What follows "{{ .NodeIP }}", with Go's marks for trimming; NULL if at is anything else. */
static const char *skip_action(const char *at)
{
    at += str_starts(at, "{{- ") ? 3 : 2;
    at += strspn(at, SPACE);
    if (!str_starts(at, ".NodeIP"))
        return NULL;
    at += strlen(".NodeIP");
    at += strspn(at, SPACE);
    return str_starts(at, "}}") ? at + 2 : str_starts(at, "-}}") ? at + 3 : NULL;
}

static bool add_address(Buf *url, const char *ip, Err *err)
{
    struct in6_addr parsed;
    if (str_empty(ip))
        return err_set(err, "the node has no InternalIP");
    bool v6 = inet_pton(AF_INET6, ip, &parsed) == 1;
    if (!v6 && inet_pton(AF_INET, ip, &parsed) != 1)
        return err_set(err, "the node's InternalIP is not an address");
    buf_addf(url, v6 && str_ends(buf_text(url), "://") ? "[%s]" : "%s", ip);
    return true;
}

static bool is_web_address(const char *text)
{
    CURLU *url = curl_url();
    bool valid = (strncasecmp(text, "http://", 7) == 0 || strncasecmp(text, "https://", 8) == 0) &&
                 curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK;
    curl_url_cleanup(url);
    return valid;
}

char *check_endpoint(const char *template, const char *node_ip, Err *err)
{
    AUTO_BUF Buf url = {0};
    for (const char *action; (action = strstr(template, "{{"));) {
        buf_add(&url, template, (size_t)(action - template));
        if (!(template = skip_action(action))) {
            err_input(err, "the only template that is known is {{ .NodeIP }}");
            return NULL;
        }
        if (!add_address(&url, node_ip, err))
            return NULL;
    }
    buf_adds(&url, template);
    if (is_web_address(buf_text(&url)))
        return buf_take(&url);
    err_input(err, "not an http or https URL");
    return NULL;
}

static X509 *read_certificate(const char *pem)
{
    BIO *source = BIO_new_mem_buf(pem, -1);
    X509 *certificate = PEM_read_bio_X509(source, NULL, NULL, (void *)"");
    BIO_free(source);
    return certificate;
}

/* The field at fault and why, or NULL. */
static const char *pem_fault(const HttpTransport *transport)
{
    X509 *root = read_certificate(transport->ca_pem);
    X509 *own = read_certificate(str_or(transport->cert_pem, ""));
    BIO *source = BIO_new_mem_buf(str_or(transport->key_pem, ""), -1);
    EVP_PKEY *key = PEM_read_bio_PrivateKey(source, NULL, NULL, (void *)"");
    const char *fault = NULL;
    if (!root)
        fault = "rootCA: its variable holds no PEM certificate";
    else if (transport->cert_pem && !own)
        fault = "crt: its variable holds no PEM certificate";
    else if (own && (!key || X509_check_private_key(own, key) != 1))
        fault = "key: its variable does not hold the PEM key of that certificate";
    EVP_PKEY_free(key);
    BIO_free(source);
    X509_free(own);
    X509_free(root);
    ERR_clear_error();
    return fault;
}

static bool read_transport(const json_t *check, HttpTransport *out, Err *err)
{
    /* Nodes are asked directly, whatever the proxy variables say. */
    *out = (HttpTransport){.proxy_url = ""};
    static const char *const fields[] = {"tls.rootCA", "tls.crt", "tls.key"};
    const char **pems[] = {&out->ca_pem, &out->cert_pem, &out->key_pem};
    for (size_t i = 0; i < COUNT(fields); i++) {
        const char *variable = json_text(check, fields[i]);
        /* The value is not repeated unless it is a name: it may be the key itself. */
        if (strpbrk(variable, SPACE "="))
            return err_input(err, "%s: must be the name of an environment variable", fields[i]);
        if (*variable && !(*pems[i] = getenv(variable)))
            return err_input(err, "%s: the controller has no environment variable %.64s", fields[i],
                             variable);
    }
    if ((out->cert_pem || out->key_pem) && !(out->cert_pem && out->key_pem && out->ca_pem))
        return err_input(err, "tls: give rootCA alone, or with both crt and key");
    const char *fault = out->ca_pem ? pem_fault(out) : NULL;
    return !fault || err_input(err, "tls.%s", fault);
}

static bool validate_request(const json_t *check, const char *endpoint, Err *err)
{
    AUTO_FREE char *v4 = check_endpoint(json_text(check, endpoint), "127.0.0.1", err);
    AUTO_FREE char *v6 = v4 ? NULL : check_endpoint(json_text(check, endpoint), "::1", err);
    if (!v4 && !v6)
        return err_wrap(err, "%s", endpoint);
    size_t i;
    const json_t *code;
    json_array_foreach (json_at(check, "validStatusCodes"), i, code)
        if (json_integer_value(code) < 100 || json_integer_value(code) > 999)
            return err_input(err, "validStatusCodes[%zu]: not an HTTP status", i);
    return read_transport(check, &(HttpTransport){0}, err);
}

static bool validate_health(const json_t *check, Err *err)
{
    Millis period;
    return validate_request(check, "endpoint", err) &&
           (duration_parse(json_text(check, "waitPeriod"), &period, err) ||
            err_wrap(err, "waitPeriod")) &&
           (regex_validate(json_text(check, "regexMatch"), err) || err_wrap(err, "regexMatch"));
}

bool checks_validate(const json_t *spec, Err *err)
{
    size_t i;
    const json_t *check;
    json_array_foreach (json_at(spec, "healthChecks"), i, check)
        if (!validate_health(check, err))
            return err_input(err, "healthChecks[%zu].%s", i, err->text);
    json_array_foreach (json_at(spec, "preTerminationChecks"), i, check) {
        if (!validate_request(check, "triggerEndpoint", err))
            return err_input(err, "preTerminationChecks[%zu].%s", i, err->text);
        if (!validate_health(json_at(check, "healthCheck"), err))
            return err_input(err, "preTerminationChecks[%zu].healthCheck.%s", i, err->text);
    }
    return true;
}

/* The body is never quoted: errors end up in a status, which more people may read. */
static bool judge(const json_t *check, const HttpReply *reply, Err *err)
{
    const json_t *codes = json_at(check, "validStatusCodes");
    bool valid = json_array_size(codes) == 0 && reply->status == 200;
    for (size_t i = 0; i < json_array_size(codes); i++)
        valid |= json_integer_value(json_array_get(codes, i)) == reply->status;
    if (!valid)
        return err_set(err, "status %d is not among validStatusCodes", reply->status);
    const char *pattern = json_text(check, "regexMatch");
    bool found = true;
    if (*pattern && !regex_search(pattern, buf_text(&reply->body), reply->body.len, &found, err))
        return err_wrap(err, "regexMatch");
    return found || err_set(err, "the reply does not match %s", pattern);
}

/* Without a password or a query, either of which may be a secret. */
static bool name_endpoint(Err *err, const char *url)
{
    const char *host = strstr(url, "://") + 3;
    const char *at_sign = memrchr(host, '@', strcspn(host, "/?#"));
    const char *shown = at_sign ? at_sign + 1 : host;
    return err_wrap(err, "%.*s%.*s", (int)(host - url), url, (int)strcspn(shown, "?#"), shown);
}

static bool ask(const json_t *check, const char *endpoint, HttpRequest request, const char *node_ip,
                Err *err)
{
    HttpTransport transport;
    AUTO_FREE char *url = check_endpoint(json_text(check, endpoint), node_ip, err);
    if (!url)
        return err_wrap(err, "%s", endpoint);
    if (!read_transport(check, &transport, err))
        return false;
    request.url = url;
    request.transport = &transport;
    request.timeout = request.timeout > 0 ? request.timeout : DEFAULT_TIMEOUT;
    request.limit = REPLY_LIMIT;
    request.follow_redirects = true;
    /* On a connection of its own, as libcurl sends again when one that it reused turns out dead. */
    HttpClient *client = http_client_new();
    AUTO_REPLY HttpReply reply = {0};
    bool passed = http_send(client, &request, &reply, err) && judge(check, &reply, err);
    http_client_free(client);
    return passed || name_endpoint(err, url);
}

bool check_health(const json_t *check, const char *node_ip, Millis timeout, Err *err)
{
    return ask(check, "endpoint", (HttpRequest){.timeout = timeout}, node_ip, err);
}

bool check_trigger(const json_t *check, const char *node_ip, Millis timeout, Err *err)
{
    /* The body makes it a POST, and a redirect then changes the method as it does in a browser. */
    HttpRequest post = {
        .body = "", .headers = (const char *[]){"Content-Type:", NULL}, .timeout = timeout};
    return ask(check, "triggerEndpoint", post, node_ip, err);
}
