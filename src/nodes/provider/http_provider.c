/* The provider that passes each call on to a server; docs/nodes/cloud.md has the protocol. */
#include "io/file.h"
#include "nodes/provider/http_replies.h"
#include "nodes/provider/provider.h"

#define TOKEN_VARIABLE "CONVOY_CLOUD_TOKEN"

typedef struct {
    Cloud cloud;
    HttpClient *http;
    CloudSettings settings;
} HttpCloud;

typedef struct {
    const HttpCloud *cloud;
    const char *action;
    const json_t *arguments;
    json_t *answer;
} Call;

/* What is read from files for each request, as any of it may be replaced while we run. */
typedef struct {
    StrList headers;
    Buf ca, cert, key;
} Access;

static void access_free(Access *access)
{
    strlist_free(&access->headers);
    buf_free(&access->ca);
    buf_free(&access->cert);
    buf_free(&access->key);
}

static bool read_pem(const char *path, Buf *out, Err *err)
{
    return str_empty(path) || (file_read(path, 4 * MIB, out, err) &&
                               (str_contains(buf_text(out), "-----BEGIN ") ||
                                err_input(err, "%s is not in PEM format", path)));
}

static bool access_read(const CloudSettings *settings, Access *out, Err *err)
{
    AUTO_FREE char *token = !str_empty(settings->token_file)
                                ? cloud_read_token(settings->token_file, err)
                                : xstrdup(str_or(getenv(TOKEN_VARIABLE), ""));
    if (!token)
        return false;
    strlist_add(&out->headers, "Content-Type: application/json");
    strlist_add(&out->headers, "Accept: application/json");
    const char *bearer = str_trim(token);
    if (!str_empty(bearer))
        strlist_addf(&out->headers, "Authorization: Bearer %s", bearer);
    return read_pem(settings->ca_file, &out->ca, err) &&
           read_pem(settings->cert_file, &out->cert, err) &&
           read_pem(settings->key_file, &out->key, err);
}

static bool explain_refusal(const HttpReply *reply, const json_t *answer, Err *err)
{
    const char *message = json_text(answer, "message");
    err_set(err, "HTTP %d%s%.500s", reply->status, str_empty(message) ? "" : ": ", message);
    if (reply->status == 409 && str_eq(json_str(answer, "code"), "GroupFull"))
        return cloud_mark_full(err);
    err->kind = cloud_status_passes(reply->status) ? ERR_FAILED : ERR_INPUT;
    return false;
}

static bool try_call(void *context, Millis *pause, Err *err)
{
    Call *call = context;
    CLEANUP(access_free) Access access = {0};
    const CloudSettings *settings = &call->cloud->settings;
    if (!access_read(settings, &access, err))
        return false;
    AUTO_FREE char *url = xasprintf("%s%sv1/%s", settings->url,
                                    str_ends(settings->url, "/") ? "" : "/", call->action);
    AUTO_FREE char *body = json_to_text(call->arguments);
    HttpTransport transport = {
        .ca_pem = access.ca.data, .cert_pem = access.cert.data, .key_pem = access.key.data};
    HttpRequest request = {.method = "POST",
                           .url = url,
                           .headers = (const char *const *)access.headers.items,
                           .body = body,
                           .body_len = strlen(body),
                           .transport = &transport,
                           .timeout = 30 * SECOND,
                           .limit = 16 * MIB};
    AUTO_REPLY HttpReply reply = {0};
    if (!cloud_send(call->cloud->http, &request, &reply, err))
        return false;
    AUTO_JSON json_t *answer = json_parse(buf_text(&reply.body), reply.body.len, err);
    *pause = reply.retry_after;
    if (reply.status / 100 != 2)
        return explain_refusal(&reply, answer, err);
    /* So that a web page at a mistaken address does not pass for a terminated machine. */
    if (reply.status != 204 && !json_is_object(answer))
        return err_input(err, "the reply is not a JSON object");
    call->answer = TAKE(answer);
    return true;
}

/* Takes arguments. answer is optional. */
static bool call(Cloud *cloud, const char *action, json_t *arguments, json_t **answer, Err *err)
{
    Call each = {(HttpCloud *)cloud, action, arguments, NULL};
    bool ok = arguments ? cloud_retry(try_call, &each, err) : err_input(err, "a name is not UTF-8");
    json_decref(arguments);
    if (answer)
        *answer = TAKE(each.answer);
    json_decref(each.answer);
    return ok || err_wrap(err, "cloud: %s", action);
}

static json_t *list_of(const StrList *texts)
{
    AUTO_JSON json_t *list = json_array();
    for (size_t i = 0; i < texts->count; i++)
        if (json_array_append_new(list, json_string(texts->items[i])))
            return NULL;
    return TAKE(list);
}

static json_t *machines(const char *group, const StrList *ids)
{
    return json_pack("{s:o, s:s*}", "providerIDs", list_of(ids), "group", group);
}

static bool describe(Cloud *cloud, const StrList *names, CloudDetail detail, CloudGroups *out,
                     Err *err)
{
    AUTO_JSON json_t *answer = NULL;
    json_t *arguments = json_pack("{s:o, s:b}", "groups", list_of(names), "findOutOfDate",
                                  detail == DESCRIBE_OUT_OF_DATE);
    return call(cloud, "describe", arguments, &answer, err) &&
           (replies_read_groups(answer, names, out, err) ||
            err_wrap(err, "cloud: describe: bad reply"));
}

static bool existing(Cloud *cloud, const StrList *ids, StrList *out, Err *err)
{
    AUTO_JSON json_t *answer = NULL;
    return call(cloud, "existing", machines(NULL, ids), &answer, err) &&
           (replies_read_existing(answer, ids, out, err) ||
            err_wrap(err, "cloud: existing: bad reply"));
}

static bool add_capacity(Cloud *cloud, const char *group, const StrList *ids, Err *err)
{
    return call(cloud, "detach", machines(group, ids), NULL, err);
}

static bool retire(Cloud *cloud, const StrList *ids, Err *err)
{
    return call(cloud, "terminate", machines(NULL, ids), NULL, err);
}

static bool take_back(Cloud *cloud, const char *group, const StrList *ids, Err *err)
{
    return call(cloud, "attach", machines(group, ids), NULL, err);
}

static bool withdraw(Cloud *cloud, const char *group, const StrList *ids, Err *err)
{
    return call(cloud, "shrink", machines(group, ids), NULL, err);
}

static json_t *with_version(const char *group, const json_t *version)
{
    json_t *arguments = json_copy((json_t *)version);
    json_set_text(arguments, "group", group);
    return arguments;
}

static bool check_version(Cloud *cloud, const StrList *names, const json_t *version, Err *err)
{
    for (size_t i = 0; i < names->count; i++)
        if (!call(cloud, "checkImage", with_version(names->items[i], version), NULL, err))
            return false;
    return true;
}

static bool set_version(Cloud *cloud, const char *group, const json_t *version, Err *err)
{
    return call(cloud, "setImage", with_version(group, version), NULL, err);
}

static bool reimage(Cloud *cloud, const char *group, const char *id, const char *token, Err *err)
{
    return call(cloud, "reimage",
                json_pack("{sss[s]ss}", "group", group, "providerIDs", id, "token", token), NULL,
                err);
}

static void close_cloud(Cloud *cloud)
{
    http_client_free(((HttpCloud *)cloud)->http);
    free(cloud);
}

static bool check_settings(const CloudSettings *settings, Err *err)
{
    if (str_empty(settings->url))
        return err_input(err, "--cloud-provider http needs --cloud-url");
    UrlKind kind = cloud_url_kind(settings->url, NULL);
    if (kind == URL_INVALID || strpbrk(settings->url, "?#"))
        return err_input(err, "--cloud-url is not an http or https URL without a user or a query");
    if (kind == URL_PLAIN && !str_empty(str_or(settings->token_file, getenv(TOKEN_VARIABLE))))
        return err_input(err, "--cloud-url: a token is sent only over https, or to this machine");
    return str_empty(settings->cert_file) == str_empty(settings->key_file) ||
           err_input(err, "--cloud-cert-file and --cloud-key-file go together");
}

Cloud *cloud_open_http(const CloudSettings *settings, Kube *cluster UNUSED, Err *err)
{
    static const CloudProvider provider = {describe,  existing,   add_capacity,  retire,
                                           take_back, withdraw,   check_version, set_version,
                                           reimage,   close_cloud};
    CLEANUP(access_free) Access access = {0};
    if (!check_settings(settings, err) || !access_read(settings, &access, err))
        return NULL;
    HttpCloud *cloud = NEW(HttpCloud);
    *cloud = (HttpCloud){{&provider}, http_client_new(), *settings};
    return &cloud->cloud;
}
