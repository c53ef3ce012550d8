#include "nodes/provider/aws_credentials.h"

#include "base/log.h"
#include "io/loop.h"
#include "nodes/provider/provider.h"

#define RENEWAL_LEAD (15 * MINUTE)
#define LEAST_BETWEEN_RENEWALS (10 * SECOND)
#define LOCAL_TIMEOUT (2 * SECOND)

typedef struct {
    HttpClient *http;
    const json_t *profiles;
    AwsSource source;
} Chain;

Millis aws_renewal_time(Millis expires, Millis now)
{
    /* Keys without an end cost nothing to read again, and their file may be replaced. */
    if (expires == NEVER)
        return now;
    return MIN(expires, MAX(expires - RENEWAL_LEAD, now + LEAST_BETWEEN_RENEWALS));
}

static bool read_keys(const json_t *from, const char *token_name, AwsKeys *out, Err *err)
{
    const char *key_id = json_str(from, "AccessKeyId"), *secret = json_str(from, "SecretAccessKey");
    const char *expiration = json_str(from, "Expiration");
    Millis expires = NEVER;
    if (str_empty(key_id) || str_empty(secret))
        return err_set(err, "the reply has no keys");
    if (expiration && !time_parse(expiration, &expires))
        return err_set(err, "the reply's Expiration is not a time");
    aws_keys_free(out);
    *out =
        (AwsKeys){xstrdup(key_id), xstrdup(secret), xstrdup(json_str(from, token_name)), expires};
    return true;
}

/* With the web identity in that file, or else with *keys, which it replaces. */
static bool assume_role(const Chain *chain, const AwsRole *role, const char *token_file,
                        AwsKeys *keys, Err *err)
{
    AUTO_FREE char *token = token_file ? cloud_read_token(token_file, err) : NULL;
    if (token_file && !token)
        return false;
    AUTO_AWS_QUERY AwsQuery query = {&aws_sts,
                                     .action = token ? "AssumeRoleWithWebIdentity" : "AssumeRole"};
    aws_query_add(&query, "RoleArn", role->arn);
    aws_query_add(&query, "RoleSessionName", str_or(role->session_name, "convoy"));
    aws_query_add(&query, "WebIdentityToken", token);
    aws_query_add(&query, "ExternalId", token ? NULL : role->external_id);
    AUTO_JSON json_t *reply =
        aws_query_send(chain->http, chain->profiles, token ? NULL : keys, &query, err);
    AUTO_FREE char *path = xasprintf("%sResult.Credentials", query.action);
    return (reply && read_keys(json_at(reply, path), "SessionToken", keys, err)) ||
           err_wrap(err, "%s %s", query.action, role->arn);
}

/* Asks the agent or the metadata service. header may be NULL. */
static bool ask(const Chain *chain, const char *method, const char *path, const char *header,
                Buf *out, Err *err)
{
    AUTO_FREE char *url = xasprintf("%s%s", chain->source.url, path);
    HttpRequest request = {
        .method = method,
        .url = url,
        .headers = (const char *[]){header, NULL},
        .body = str_eq(method, "PUT") ? "" : NULL,
        .transport = &(HttpTransport){.proxy_url = chain->source.direct ? "" : NULL},
        .timeout = chain->source.kind == SOURCE_METADATA ? LOCAL_TIMEOUT : 5 * LOCAL_TIMEOUT,
        .limit = MIB};
    AUTO_REPLY HttpReply reply = {0};
    if (!cloud_send(chain->http, &request, &reply, err))
        return false;
    if (reply.status != 200)
        return (cloud_status_passes(reply.status) ? err_set : err_input)(err, "HTTP %d",
                                                                         reply.status);
    buf_adds(out, reply.body.len ? str_trim(reply.body.data) : "");
    return true;
}

static bool ask_for_keys(const Chain *chain, const char *path, const char *header, AwsKeys *out,
                         Err *err)
{
    AUTO_BUF Buf text = {0};
    if (!ask(chain, "GET", path, header, &text, err))
        return false;
    /* The parser's own complaint could quote a secret, so read_keys replaces it. */
    AUTO_JSON json_t *reply = json_parse(buf_text(&text), text.len, err);
    return read_keys(reply, "Token", out, err);
}

static bool from_container(const Chain *chain, AwsKeys *out, Err *err)
{
    const AwsSource *source = &chain->source;
    AUTO_FREE char *token =
        source->token_file ? cloud_read_token(source->token_file, err) : xstrdup(source->token);
    if (source->token_file && !token)
        return false;
    AUTO_FREE char *header = token ? xasprintf("Authorization: %s", token) : NULL;
    return ask_for_keys(chain, "", header, out, err);
}

static bool from_metadata(const Chain *chain, AwsKeys *out, Err *err)
{
    AUTO_BUF Buf token = {0}, role = {0}, path = {0};
    /* With a hop limit of one the token never reaches a Pod, but version 1 may still answer. */
    if (!ask(chain, "PUT", "latest/api/token", "x-aws-ec2-metadata-token-ttl-seconds: 21600",
             &token, err) &&
        !chain->source.tokenless_allowed)
        return false;
    AUTO_FREE char *header =
        token.len ? xasprintf("x-aws-ec2-metadata-token: %s", buf_text(&token)) : NULL;
    buf_adds(&path, "latest/meta-data/iam/security-credentials/");
    Err listing;
    if (!ask(chain, "GET", buf_text(&path), header, &role, &listing)) {
        if (header)
            *err = listing;
        return err_wrap(err, header ? "the instance's role" : "token");
    }
    /* All that a role's name may hold; the service does not undo escapes. */
    const char *name = buf_text(&role);
    buf_add(&path, name,
            strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+=,.@_-"));
    return ask_for_keys(chain, buf_text(&path), header, out, err);
}

static bool from_source(const Chain *chain, AwsKeys *out, Err *err)
{
    const AwsSource *source = &chain->source;
    switch (source->kind) {
    case SOURCE_WEB_IDENTITY:
        return assume_role(chain, &source->web_role, source->token_file, out, err);
    case SOURCE_CONTAINER:
        return from_container(chain, out, err) || err_wrap(err, "the container's agent");
    case SOURCE_METADATA:
        return from_metadata(chain, out, err) ||
               err_wrap(err, "none are set up, which leaves instance metadata");
    case SOURCE_KEYS:
        break;
    }
    *out =
        (AwsKeys){xstrdup(source->key_id), xstrdup(source->secret), xstrdup(source->token), NEVER};
    return true;
}

static bool fetch(HttpClient *http, const json_t *profiles, AwsKeys *out, Err *err)
{
    Chain chain = {.http = http, .profiles = profiles};
    bool ok = aws_choose_source(profiles, &chain.source, err) && from_source(&chain, out, err);
    for (size_t i = chain.source.role_count; ok && i > 0; i--)
        ok = assume_role(&chain, &chain.source.roles[i - 1], NULL, out, err);
    return ok || err_wrap(err, "credentials");
}

static bool renew(AwsCredentials *credentials, HttpClient *http, const json_t *profiles, Err *err)
{
    AwsKeys *keys = &credentials->keys;
    AUTO_AWS_KEYS AwsKeys fresh = {0};
    if (fetch(http, profiles, &fresh, err)) {
        aws_keys_free(keys);
        *keys = fresh;
        fresh = (AwsKeys){0};
    } else if (task_cancelled() || keys->expires <= clock_now()) {
        return false;
    } else {
        log_warn("AWS: %s; the keys from before are used meanwhile", err->text);
    }
    credentials->renew_at = aws_renewal_time(keys->expires, clock_now());
    return true;
}

bool aws_credentials_renew(AwsCredentials *credentials, HttpClient *http, const json_t *profiles,
                           Err *err)
{
    if (!mutex_lock(&credentials->renewing, err))
        return false;
    bool ok = clock_now() < credentials->renew_at || renew(credentials, http, profiles, err);
    mutex_unlock(&credentials->renewing);
    return ok;
}
