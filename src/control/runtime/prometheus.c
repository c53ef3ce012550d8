#include "control/runtime/prometheus.h"

#include "api/resource.h"
#include "base/codec.h"
#include "kube/list.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#define QUERY_TIMEOUT (10 * SECOND)

static bool add_token(Kube *kube, const char *namespace, const json_t *ref, StrList *headers,
                      Err *err)
{
    if (!ref)
        return true;
    AUTO_JSON json_t *secret = NULL;
    if (!kube_read(kube, &resource_secrets, namespace, json_text(ref, "name"), NULL, &secret, err))
        return false;
    const char *encoded =
        json_string_value(json_object_get(json_at(secret, "data"), json_text(ref, "key")));
    AUTO_BUF Buf token = {0};
    if (!encoded || !base64_decode(encoded, &token) || token.len == 0)
        return err_input(err, "tokenRef: Secret %s/%s has no key %s", namespace,
                         json_text(ref, "name"), json_text(ref, "key"));
    strlist_addf(headers, "Authorization: Bearer %s", str_trim(token.data));
    return true;
}

/* A sample is [time, "value"]. */
static double sample_value(const json_t *sample)
{
    return strtod(str_or(json_string_value(json_array_get(sample, 1)), "NaN"), NULL);
}

static bool judge(const json_t *data, Err *err)
{
    const json_t *result = json_at(data, "result");
    const char *type = json_text(data, "resultType");
    if (str_eq(type, "scalar"))
        return (!isnan(sample_value(result)) && sample_value(result) != 0) ||
               err_set(err, "it gives 0 or NaN");
    if (!str_eq(type, "vector"))
        return err_input(err, "it gives a %.20s, not an instant vector", type);
    for (size_t i = 0; i < json_array_size(result); i++)
        if (isnan(sample_value(json_at(json_array_get(result, i), "value"))))
            return err_set(err, "it gives NaN");
    return json_array_size(result) > 0 || err_set(err, "it gives no data");
}

/* With this modifier a comparison that is false still gives a sample, which would read as true. */
static bool uses_bool_modifier(const char *query)
{
    for (const char *at = query; (at = strpbrk(at, "<>=")); at++) {
        const char *next = at + 1 + strspn(at + 1, " \t\r\n");
        if (strncasecmp(next, "bool", 4) == 0 && !isalpha((unsigned char)next[4]) && next[4] != '_')
            return true;
    }
    return false;
}

static bool any_is_zero(const json_t *result)
{
    for (size_t i = 0; i < json_array_size(result); i++)
        if (sample_value(json_at(json_array_get(result, i), "value")) == 0)
            return true;
    return false;
}

/* What a store that is down would have added is unknown, and may be the very errors asked about. */
static bool is_complete(const json_t *answer, Err *err)
{
    size_t i;
    const json_t *warning;
    json_array_foreach (json_at(answer, "warnings"), i, warning) {
        const char *text = str_or(json_string_value(warning), "");
        /* Some versions list their hints on a query's style here, and not under "infos". */
        if (!str_starts(text, "PromQL info:"))
            return err_set(err, "its data may be partial: %s", text);
    }
    /* VictoriaMetrics says it so. */
    return !json_bool(answer, "isPartial", false) || err_set(err, "its data is partial");
}

bool prometheus_holds(Kube *kube, const char *namespace, const json_t *settings, Err *err)
{
    AUTO_STRLIST StrList headers = {0};
    strlist_add(&headers, "Content-Type: application/x-www-form-urlencoded");
    if (!add_token(kube, namespace, json_at(settings, "tokenRef"), &headers, err))
        return false;
    const char *base = json_text(settings, "url"), *query = json_text(settings, "query");
    AUTO_FREE char *url = xasprintf("%s%sapi/v1/query", base, str_ends(base, "/") ? "" : "/");
    AUTO_BUF Buf form = {0};
    buf_adds(&form, "query=");
    buf_add_url_escaped(&form, query);
    HttpRequest request = {.method = "POST",
                           .url = url,
                           .headers = (const char *const *)headers.items,
                           .body = form.data,
                           .body_len = form.len,
                           .timeout = QUERY_TIMEOUT,
                           .limit = 8 * MIB};
    HttpClient *client = http_client_new();
    AUTO_REPLY HttpReply reply = {0};
    bool answered = http_send(client, &request, &reply, err);
    http_client_free(client);
    if (!answered)
        return err_set(err, "Prometheus does not answer");
    AUTO_JSON json_t *answer = json_parse(reply.body.data, reply.body.len, err);
    if (!str_eq(json_str(answer, "status"), "success"))
        return err_set(err, "Prometheus answers HTTP %d%s%s", reply.status,
                       json_str(answer, "errorType") ? ": " : "",
                       json_str(answer, "errorType") ? json_text(answer, "error") : "");
    if (!is_complete(answer, err))
        return false;
    if (uses_bool_modifier(query) && any_is_zero(json_at(answer, "data.result")))
        return err_set(err, "it gives 0");
    return judge(json_at(answer, "data"), err);
}
