#include "nodes/provider/aws_query.h"

#include "io/file.h"
#include "io/loop.h"
#include "nodes/provider/provider.h"
#include "nodes/provider/xml.h"

#include <stdio.h>

#define LONGEST_THROTTLE (4 * SECOND)

void aws_keys_free(AwsKeys *keys)
{
    free(keys->key_id);
    free(keys->secret);
    free(keys->token);
    *keys = (AwsKeys){0};
}

void aws_query_add(AwsQuery *query, const char *name, const char *value)
{
    if (str_empty(value))
        return;
    buf_addf(&query->form, "&%s=", name);
    buf_add_url_escaped(&query->form, value);
}

void aws_query_add_list(AwsQuery *query, const char *name, char *const *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        buf_addf(&query->form, "&%s.%zu=", name, i + 1);
        buf_add_url_escaped(&query->form, values[i]);
    }
}

void aws_query_free(AwsQuery *query)
{
    buf_free(&query->form);
}

bool aws_query_keys_expired(const AwsQuery *query)
{
    /* EC2 uses the latter for a session that is over. */
    return str_starts(query->code, "ExpiredToken") || str_eq(query->code, "RequestExpired");
}

static bool code_throttles(const AwsQuery *query)
{
    static const char *const codes[] = {"Throttling",
                                        "ThrottlingException",
                                        "RequestLimitExceeded",
                                        "RequestThrottled",
                                        "RequestThrottledException",
                                        "ThrottledException",
                                        "EC2ThrottledException",
                                        "PriorRequestNotComplete",
                                        "TooManyRequestsException"};
    return STR_IN(query->code, codes);
}

static bool code_passes(const AwsQuery *query)
{
    static const char *const codes[] = {"RequestTimeout", "RequestTimeoutException",
                                        "ScalingActivityInProgress", "IDPCommunicationError",
                                        "InvalidIdentityToken"};
    return STR_IN(query->code, codes) || code_throttles(query) || aws_query_keys_expired(query);
}

static void explain_refusal(AwsQuery *query, int status, const json_t *document, Err *err)
{
    const json_t *root = json_at(document, "ErrorResponse") ?: json_at(document, "Response");
    const json_t *error = json_at(root, "Error") ?: json_at(root, "Errors.Error");
    snprintf(query->code, sizeof query->code, "%s", json_text(error, "Code"));
    /* After its first line, a complaint about a signature quotes the session's token. */
    const char *message = json_text(error, "Message");
    if (str_empty(query->code))
        err_set(err, "HTTP %d", status);
    else
        err_set(err, "%s: %.*s", query->code, (int)MIN(strcspn(message, "\n"), 600), message);
    err->kind = cloud_status_passes(status) || code_passes(query) ? ERR_FAILED : ERR_INPUT;
    if (code_throttles(query)) {
        Millis pause = backoff_delay(++query->throttles, SECOND, LONGEST_THROTTLE);
        query->retry_after = MAX(query->retry_after, pause);
    }
}

json_t *aws_query_read(AwsQuery *query, int status, const Buf *body, Err *err)
{
    AUTO_JSON json_t *document = xml_parse(buf_text(body), body->len, err);
    if (status != 200) {
        explain_refusal(query, status, document, err);
        return NULL;
    }
    AUTO_FREE char *root = xasprintf("%sResponse", query->action);
    json_t *content = json_object_get(document, root);
    if (document && !content)
        err_set(err, "the reply is no %s", root);
    return json_incref(content);
}

static bool is_visible_ascii(const char *text)
{
    while (*text > ' ' && *text <= '~')
        text++;
    return !*text;
}

json_t *aws_query_send(HttpClient *http, const json_t *profiles, const AwsKeys *keys,
                       AwsQuery *query, Err *err)
{
    query->code[0] = '\0';
    query->retry_after = 0;
    /* As when a Secret ends in a line break. AWS would only say that the signature is wrong. */
    if (keys && !(is_visible_ascii(keys->key_id) && is_visible_ascii(keys->secret))) {
        err_input(err, "the access key or its secret holds white space or a non-ASCII character");
        return NULL;
    }
    const char *region = aws_region(profiles, err), *bundle = aws_ca_bundle(profiles);
    AUTO_FREE char *url = region ? aws_endpoint(profiles, query->service, err) : NULL;
    AUTO_BUF Buf authorities = {0};
    if (!url || (bundle && !file_read(bundle, 4 * MIB, &authorities, err)))
        return NULL;
    AUTO_FREE char *scope = xasprintf("aws:amz:%s:%s", region, query->service->name);
    AUTO_FREE char *body = xasprintf("Action=%s&Version=%s%s", query->action,
                                     query->service->version, buf_text(&query->form));
    AUTO_STRLIST StrList headers = {0};
    strlist_add(&headers, "Content-Type: application/x-www-form-urlencoded; charset=utf-8");
    if (keys && !str_empty(keys->token))
        strlist_addf(&headers, "X-Amz-Security-Token: %s", keys->token);
    HttpRequest request = {.method = "POST",
                           .url = url,
                           .headers = (const char *const *)headers.items,
                           .body = body,
                           .body_len = strlen(body),
                           .transport = &(HttpTransport){.ca_pem = authorities.data},
                           .signature =
                               keys ? &(HttpSignature){scope, keys->key_id, keys->secret} : NULL,
                           .timeout = 30 * SECOND,
                           .limit = 32 * MIB};
    AUTO_REPLY HttpReply reply = {0};
    if (!cloud_send(http, &request, &reply, err))
        return NULL;
    query->retry_after = reply.retry_after;
    return aws_query_read(query, reply.status, &reply.body, err);
}
