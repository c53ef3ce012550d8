#include "source/login/github_app.h"

#include "base/codec.h"
#include "io/loop.h"
#include "source/remote/download.h"

#include <inttypes.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <strings.h>

/* A Git fetch may take 10 minutes. */
#define LEAST_LIFE (15 * MINUTE)
enum { STATUS_CREATED = 201 };

char *github_api_of(const Address *repository)
{
    return strcasecmp(repository->origin, "https://github.com:443") == 0
               ? xstrdup("https://api.github.com")
               : xasprintf("%s/api/v3", repository->origin);
}

static void add_base64url(const void *bytes, size_t len, Buf *out)
{
    AUTO_BUF Buf plain = {0};
    base64_encode(bytes, len, &plain);
    for (const char *at = buf_text(&plain); *at && *at != '='; at++)
        buf_add(out, *at == '+' ? "-" : *at == '/' ? "_" : at, 1);
}

static bool add_signature(const char *pem, Buf *token, Err *err)
{
    BIO *bio = BIO_new_mem_buf(pem, -1);
    /* With a passphrase given, OpenSSL does not ask the terminal for one. */
    EVP_PKEY *key = PEM_read_bio_PrivateKey(bio, NULL, NULL, (void *)"");
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    unsigned char signature[2048];
    size_t len = sizeof signature;
    bool ok =
        key && EVP_PKEY_is_a(key, "RSA") &&
        EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL, key) == 1 &&
        EVP_DigestSign(context, signature, &len, (unsigned char *)token->data, token->len) == 1;
    EVP_MD_CTX_free(context);
    EVP_PKEY_free(key);
    BIO_free(bio);
    ERR_clear_error();
    if (!ok)
        return err_input(err, "the private key is not an RSA key in PEM form without a passphrase");
    buf_adds(token, ".");
    add_base64url(signature, len, token);
    return true;
}

/* GitHub takes one that ends within 10 minutes. Both times allow for a clock a minute ahead. */
static bool make_jwt(const Remote *remote, Buf *out, Err *err)
{
    static const char header[] = "{\"alg\":\"RS256\",\"typ\":\"JWT\"}";
    json_int_t now = clock_now() / SECOND;
    AUTO_JSON json_t *claims =
        json_pack("{sIsIss}", "iat", now - 60, "exp", now + 540, "iss", remote->app_id);
    if (!claims)
        return err_input(err, "the app's ID is not text");
    AUTO_FREE char *payload = json_to_text(claims);
    add_base64url(header, strlen(header), out);
    buf_adds(out, ".");
    add_base64url(payload, strlen(payload), out);
    return add_signature(remote->app_key, out, err);
}

typedef struct {
    const FetchJob *job;
    Address api;
    Buf jwt;
    Millis server_time; /* of the last answer */
} Session;

static void session_end(Session *session)
{
    address_free(&session->api);
    buf_free(&session->jwt);
}

static json_t *ask(Session *session, const char *method, const char *path, Err *err)
{
    const char *base = session->api.shown;
    AUTO_FREE char *url = xasprintf("%s%s%s", base, str_ends(base, "/") ? "" : "/", path);
    AUTO_FREE char *login = xasprintf("Authorization: Bearer %s", buf_text(&session->jwt));
    const char *const headers[] = {login, "Accept: application/vnd.github+json", NULL};
    HttpRequest request = {.method = method,
                           .url = url,
                           .headers = headers,
                           .body = str_eq(method, "POST") ? "" : NULL,
                           .limit = 4 * MIB};
    AUTO_REPLY HttpReply reply = {0};
    if (!download(session->job, &session->api, request, &reply, err)) {
        err_wrap(err, "%s", url);
        return NULL;
    }
    /* Its error could quote the token. */
    AUTO_JSON json_t *answer = json_parse(buf_text(&reply.body), reply.body.len, &(Err){0});
    if (answer && (reply.status == STATUS_OK || reply.status == STATUS_CREATED)) {
        session->server_time = reply.date ?: clock_now();
        return TAKE(answer);
    }
    const char *message = json_text(answer, "message");
    err_set(err, "%s: the server answered %d: %s", url, reply.status,
            str_or(str_contains(message, session->jwt.data) ? NULL : message, "no explanation"));
    str_make_printable(err->text);
    return NULL;
}

/* "OWNER/NAME" */
static char *repository_path(const Address *address)
{
    const char *path = strchr(strstr(address->shown, "://") + strlen("://"), '/');
    size_t len = strlen(path) - str_ends(path, "/");
    char *name = xstrndup(path + 1, MAX(len, 1) - 1);
    if (str_ends(name, ".git"))
        name[strlen(name) - strlen(".git")] = '\0';
    return name;
}

static bool find_installation(Session *session, int64_t *out, Err *err)
{
    const char *given = session->job->remote->app_installation;
    if (given)
        return (str_to_int(given, out) && *out > 0) ||
               err_input(err, "the installation's ID is not a number");
    AUTO_FREE char *repository = repository_path(&session->job->address);
    AUTO_FREE char *path = xasprintf("repos/%s/installation", repository);
    AUTO_JSON json_t *installation = ask(session, "GET", path, err);
    *out = json_int(installation, "id", 0);
    return installation && (*out > 0 || err_set(err, "%s: the answer holds no ID", path));
}

/* {token, until}, by the steady clock. */
static json_t *obtain(const FetchJob *job, const char *api, Err *err)
{
    CLEANUP(session_end) Session session = {.job = job};
    int64_t installation;
    if (!address_reached_from(&job->address, address_parse_web, api, &session.api, err) ||
        !make_jwt(job->remote, &session.jwt, err) ||
        !find_installation(&session, &installation, err))
        return NULL;
    AUTO_FREE char *path = xasprintf("app/installations/%" PRId64 "/access_tokens", installation);
    AUTO_JSON json_t *grant = ask(&session, "POST", path, err);
    if (grant && !*json_text(grant, "token"))
        err_set(err, "%s: the answer holds no token", path);
    if (!*json_text(grant, "token"))
        return NULL;
    Millis life = json_time(grant, "expires_at") - session.server_time;
    return json_pack("{sssI}", "token", json_text(grant, "token"), "until",
                     (json_int_t)(clock_steady() + life - LEAST_LIFE));
}

/* The repositories of one installation share a token, if they know that it is the same. */
static Digest token_key(const FetchJob *job)
{
    const Remote *remote = job->remote;
    const char *const parts[] = {remote->app_id, remote->app_key, remote->app_api,
                                 job->address.origin, remote->app_installation ?: remote->url};
    Digest key = {""};
    for (size_t i = 0; i < COUNT(parts); i++)
        digest_add_text(&key, parts[i]);
    return key;
}

static void drop_old(json_t *tokens)
{
    const char *key;
    json_t *entry;
    void *next;
    json_object_foreach_safe (tokens, next, key, entry) {
        if (json_int(entry, "until", 0) <= clock_steady())
            json_object_del(tokens, key);
    }
}

bool github_app_sign_in(FetchJob *job, json_t *tokens, Err *err)
{
    const Remote *remote = job->remote;
    if (!remote->app_key)
        return true;
    if (!str_starts(job->address.origin, "http"))
        return err_input(err, "a GitHub App needs an https URL");
    drop_old(tokens);
    Digest key = token_key(job);
    AUTO_JSON json_t *entry = json_incref(json_object_get(tokens, key.hex));
    AUTO_FREE char *api = remote->app_api ? xstrdup(remote->app_api) : github_api_of(&job->address);
    if (!entry && !(entry = obtain(job, api, err)))
        return err_wrap(err, "GitHub App");
    json_object_set(tokens, key.hex, entry);
    return address_add_login(&job->address, &(Remote){.token = json_text(entry, "token")}, err);
}

void github_app_forget(const FetchJob *job, json_t *tokens)
{
    if (job->remote->app_key)
        json_object_del(tokens, token_key(job).hex);
}
