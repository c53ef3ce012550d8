#include "sync/produce/chart_proxy.h"

#include "io/loop.h"
#include "io/server.h"
#include "kube/served.h"
#include "manifest/object.h"

#include <curl/curl.h>
#include <openssl/crypto.h>

#define ANSWERS_MAX_BYTES (128 * MIB)
enum { TOKEN_DIGITS = 32, HTTP_METHOD_NOT_ALLOWED = 405 };

struct ChartProxy {
    LookupReader reader;
    Discovery *discovery;
    HttpServer *server;
    char token[TOKEN_DIGITS + 1];
    char *url;
    json_t *version;
    const Resource **served; /* the cluster's, and then those that are expected */
    size_t served_count, cluster_count;
    Map answers; /* LookupAnswers by path */
    size_t bytes;
    json_t *notes; /* of this run, by path */
    Err *failure;
};

static void reply_status(ServerReply *reply, int code, const char *reason, const char *message)
{
    AUTO_JSON json_t *status =
        json_pack("{s:s,s:s,s:s,s:s,s:s,s:i}", "apiVersion", "v1", "kind", "Status", "status",
                  "Failure", "reason", reason, "message", message, "code", code);
    reply->status = code;
    json_write(status, &reply->body);
}

static void reply_not_found(ServerReply *reply)
{
    reply_status(reply, HTTP_NOT_FOUND, "NotFound", "the cluster does not serve it");
}

static const LookupAnswer *find_answer(ChartProxy *proxy, const char *path,
                                       const Resource *resource, const char *namespace,
                                       const char *name, Err *err)
{
    LookupAnswer *answer = map_get(&proxy->answers, path);
    if (answer)
        return answer;
    if (proxy->answers.count == CHART_MAX_LOOKUPS || proxy->bytes > ANSWERS_MAX_BYTES) {
        err_input(err, "the chart makes more than %d lookups, or reads more than %zu MiB",
                  CHART_MAX_LOOKUPS, ANSWERS_MAX_BYTES / MIB);
        return NULL;
    }
    LookupAnswer read;
    bool ok = lookup_read(&proxy->reader, resource, namespace, name, &read, err);
    if (!ok || (answer = map_get(&proxy->answers, path))) {
        lookup_answer_free(&read);
        return answer;
    }
    answer = NEW(LookupAnswer);
    *answer = read;
    map_put(&proxy->answers, path, answer);
    proxy->bytes += read.text.len;
    return answer;
}

/* parts is [namespaces NAMESPACE] PLURAL [NAME]. So no subresource can be named. */
static void answer_lookup(ChartProxy *proxy, const char *group, const char *version, char **parts,
                          size_t count, ServerReply *reply)
{
    const char *namespace = count > 2 && str_eq(parts[0], "namespaces") ? parts[1] : NULL;
    parts += namespace ? 2 : 0;
    count -= namespace ? 2 : 0;
    const Resource *resource = NULL;
    for (size_t i = 0; i < proxy->served_count && count <= 2; i++) {
        const Resource *candidate = proxy->served[i];
        if (str_eq(candidate->plural, parts[0]) && str_eq(candidate->group, group) &&
            str_eq(candidate->version, version) && (candidate->namespaced || !namespace))
            resource = candidate;
    }
    if (!resource) {
        reply_not_found(reply);
        return;
    }
    const char *name = count == 2 ? parts[1] : NULL;
    AUTO_FREE char *path = resource_path(resource, namespace, name);
    Err err;
    const LookupAnswer *answer = find_answer(proxy, path, resource, namespace, name, &err);
    if (!answer) {
        proxy->failure = proxy->failure ?: NEW(Err);
        *proxy->failure = err;
        reply_status(reply, HTTP_FORBIDDEN, "Forbidden", err.text);
        return;
    }
    json_object_set(proxy->notes, path, answer->note);
    if (answer->text.len)
        buf_add(&reply->body, answer->text.data, answer->text.len);
    else
        reply_not_found(reply);
}

static void split_path(const char *path, StrList *parts)
{
    while (*(path += strspn(path, "/"))) {
        size_t len = strcspn(path, "/");
        char *part = curl_easy_unescape(NULL, path, (int)len, NULL);
        str_make_printable(part);
        strlist_add(parts, part);
        curl_free(part);
        path += len;
    }
}

static void answer_api(ChartProxy *proxy, char **parts, size_t count, ServerReply *reply)
{
    bool core = str_eq(parts[0], "api");
    size_t version_at = core ? 1 : 2;
    const char *group = core || count < 2 ? "" : parts[1];
    AUTO_JSON json_t *document = NULL;
    if (count == 1) {
        reply->content_type = SERVED_GROUPS_TYPE;
        document = served_groups(proxy->served, proxy->served_count, core);
    } else if (count == version_at + 1) {
        document = served_resources(proxy->served, proxy->served_count, group, parts[version_at]);
    }
    if (document)
        json_write(document, &reply->body);
    else if (count > version_at + 1)
        answer_lookup(proxy, group, parts[version_at], parts + version_at + 1,
                      count - version_at - 1, reply);
    else
        reply_not_found(reply);
}

static void handle(void *context, const ServerRequest *request, ServerReply *reply)
{
    ChartProxy *proxy = context;
    AUTO_STRLIST StrList parts = {0};
    split_path(request->path, &parts);
    reply->content_type = "application/json";
    bool known = parts.count > 1 && strlen(parts.items[0]) == TOKEN_DIGITS &&
                 CRYPTO_memcmp(parts.items[0], proxy->token, TOKEN_DIGITS) == 0;
    if (!str_eq(request->method, "GET"))
        reply_status(reply, HTTP_METHOD_NOT_ALLOWED, "MethodNotAllowed", "a render only reads");
    else if (known && str_eq(parts.items[1], "version"))
        json_write(proxy->version, &reply->body);
    else if (known && (str_eq(parts.items[1], "api") || str_eq(parts.items[1], "apis")))
        answer_api(proxy, parts.items + 1, parts.count - 1, reply);
    else
        reply_not_found(reply);
}

ChartProxy *chart_proxy_start(Target *target, const Digest *owner, Err *err)
{
    AUTO_JSON json_t *version = kube_call(target->kube, &(KubeRequest){.path = "/version"}, err);
    if (!version || !discovery_refresh(target->discovery, 0, err))
        return NULL;
    ChartProxy *proxy = NEW(ChartProxy);
    *proxy = (ChartProxy){.reader = {target->kube, .owner = owner},
                          .discovery = target->discovery,
                          .version = TAKE(version),
                          .notes = json_object()};
    proxy->served = discovery_served(target->discovery, &proxy->served_count);
    proxy->cluster_count = proxy->served_count;
    return proxy;
}

void chart_proxy_hide_secrets(ChartProxy *proxy)
{
    proxy->reader.hides_secrets = true;
}

const char *chart_proxy_listen(ChartProxy *proxy, Err *err)
{
    if (proxy->server)
        return proxy->url;
    random_hex(proxy->token, TOKEN_DIGITS);
    proxy->server = http_server_start(&(ServerOptions){.address = "127.0.0.1:0",
                                                       .handler = handle,
                                                       .context = proxy,
                                                       .keep_alive = MINUTE,
                                                       .may_wait = true},
                                      err);
    if (proxy->server)
        proxy->url =
            xasprintf("http://127.0.0.1:%d/%s", http_server_port(proxy->server), proxy->token);
    return proxy->url;
}

void chart_proxy_stop(ChartProxy **slot)
{
    ChartProxy *proxy = TAKE(*slot);
    if (!proxy)
        return;
    if (proxy->server)
        http_server_stop(proxy->server);
    MAP_EACH (&proxy->answers, entry) {
        lookup_answer_free(entry->value);
        free(entry->value);
    }
    map_free(&proxy->answers);
    json_decref(proxy->version);
    json_decref(proxy->notes);
    free(proxy->served);
    free(proxy->failure);
    free(proxy->url);
    free(proxy);
}

const char *chart_proxy_kube_version(const ChartProxy *proxy)
{
    return json_text(proxy->version, "gitVersion");
}

void chart_proxy_api_versions(const ChartProxy *proxy, StrList *out)
{
    served_api_versions(proxy->served, proxy->served_count, out);
}

static void expect_kinds_of(ChartProxy *proxy, const json_t *crd)
{
    size_t i;
    const json_t *version;
    json_array_foreach (json_at(crd, "spec.versions"), i, version) {
        Resource kind = resource_of_crd(crd, version);
        if (!json_bool(version, "served", false) || !*kind.plural ||
            discovery_find(proxy->discovery, kind.group, kind.version, kind.kind))
            continue;
        proxy->served = xreallocarray(proxy->served, proxy->served_count + 1, sizeof(Resource *));
        proxy->served[proxy->served_count++] = discovery_expect(proxy->discovery, &kind);
    }
}

static Digest digest_of_served(const ChartProxy *proxy)
{
    AUTO_STRLIST StrList names = {0};
    served_api_versions(proxy->served + proxy->cluster_count,
                        proxy->served_count - proxy->cluster_count, &names);
    Digest digest = {""};
    for (size_t i = 0; i < names.count; i++)
        digest_add_text(&digest, names.items[i]);
    return digest;
}

bool chart_proxy_expect(ChartProxy *proxy, const Render *render)
{
    Digest before = digest_of_served(proxy);
    proxy->served_count = proxy->cluster_count;
    for (size_t i = 0; i < render->count; i++) {
        const RenderedObject *object = &render->objects[i];
        AUTO_JSON json_t *crd = object->shared_crd ? json_loads(object->json, 0, NULL) : NULL;
        if (object_is(crd, resource_crds.group, resource_crds.kind))
            expect_kinds_of(proxy, crd);
    }
    Digest after = digest_of_served(proxy);
    return !digest_eq(&before, &after);
}

void chart_proxy_begin_run(ChartProxy *proxy)
{
    json_object_clear(proxy->notes);
    free(TAKE(proxy->failure));
}

const Err *chart_proxy_failure(const ChartProxy *proxy)
{
    return proxy->failure;
}

json_t *chart_proxy_notes(const ChartProxy *proxy)
{
    json_t *notes = json_object_size(proxy->notes) ? json_array() : NULL;
    const char *path;
    const json_t *note;
    json_object_foreach (proxy->notes, path, note)
        json_array_append_new(notes, json_deep_copy(note));
    return notes;
}

static bool stands_in(const Render *render, const StrList *forms)
{
    for (size_t i = 0; i < render->count; i++)
        for (size_t k = 0; k < forms->count; k++)
            if (strstr(render->objects[i].json, forms->items[k]))
                return true;
    return false;
}

void chart_proxy_secrets(const ChartProxy *proxy, const Render *render, Redactor *out)
{
    Err ignored;
    const char *path;
    const json_t *note;
    json_object_foreach (proxy->notes, path, note) {
        const LookupAnswer *answer = map_get(&proxy->answers, path);
        size_t i;
        const json_t *value;
        json_array_foreach (answer->secrets, i, value) {
            CLEANUP(redactor_free) Redactor forms = {0};
            const char *encoded = str_or(json_string_value(value), "");
            redactor_add_base64(&forms, encoded);
            if (!render || stands_in(render, &forms.values))
                redactor_add_base64(out, encoded);
            if (i % 64 == 63)
                loop_let_others_run(&ignored);
        }
    }
}
