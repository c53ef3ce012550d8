#include "source/oci/session.h"

#include "source/oci/syntax.h"

#include <strings.h>

#define MANIFEST_LIMIT (4 * MIB)

/* Indexes too, or a registry would call one missing or pick from it. */
#define ACCEPT                                                                                     \
    "Accept: application/vnd.oci.image.manifest.v1+json, "                                         \
    "application/vnd.docker.distribution.manifest.v2+json, "                                       \
    "application/vnd.oci.image.index.v1+json, "                                                    \
    "application/vnd.docker.distribution.manifest.list.v2+json, application/json"

static bool is_named_token_service(const Remote *remote, const Address *realm)
{
    AUTO_ADDRESS Address named = {0};
    Err invalid;
    return remote->token_service && address_parse_web(remote->token_service, &named, &invalid) &&
           str_eq(named.origin, realm->origin);
}

static bool find_realm(const FetchJob *job, const char *challenge, Address *out, Err *err)
{
    AUTO_FREE char *realm = oci_challenge_parameter(challenge, "realm");
    if (!address_reached_from(&job->address, address_parse_web, realm, out, err))
        return err_wrap(err, "the registry's token service");
    if (is_named_token_service(job->remote, out))
        out->foreign = false;
    if (out->foreign && job->address.username)
        return err_input(err,
                         "the registry wants the login sent to %s; to allow that, set "
                         "auth.tokenService to it",
                         out->origin);
    return true;
}

static bool obtain_token(OciSession *session, const char *challenge, Err *err)
{
    const FetchJob *job = session->job;
    AUTO_ADDRESS Address realm = {0};
    if (!find_realm(job, challenge, &realm, err))
        return false;
    AUTO_FREE char *url = oci_token_url(realm.url, challenge);
    AUTO_STRLIST StrList headers = {0};
    download_add_basic_login(&headers, &job->address);
    HttpRequest request = {.url = url, .headers = (const char *const *)headers.items, .limit = MIB};
    AUTO_REPLY HttpReply reply = {0};
    if (!download(job, &realm, request, &reply, err) || !download_succeeded(&reply, err))
        return err_wrap(err, "token service %s", realm.shown);
    /* Its error could quote the token. */
    Err unreadable;
    AUTO_JSON json_t *grant = json_parse(buf_text(&reply.body), reply.body.len, &unreadable);
    const char *token = str_or(json_str(grant, "token"), json_str(grant, "access_token"));
    if (str_empty(token))
        return err_set(err, "token service %s: the answer holds no token", realm.shown);
    free(session->authorization);
    session->authorization = xasprintf("Authorization: Bearer %s", token);
    return true;
}

static bool answer_challenge(OciSession *session, const char *challenge, Err *err)
{
    if (strncasecmp(challenge, "Bearer ", strlen("Bearer ")) == 0)
        return obtain_token(session, challenge, err);
    AUTO_STRLIST StrList header = {0};
    download_add_basic_login(&header, &session->job->address);
    str_assign(&session->authorization, header.count ? header.items[0] : NULL);
    return true;
}

static bool send_once(const OciSession *session, const char *url, size_t limit, HttpReply *reply,
                      Err *err)
{
    AUTO_STRLIST StrList headers = {0};
    strlist_add(&headers, ACCEPT);
    if (session->authorization)
        strlist_add(&headers, session->authorization);
    /* The limit holds for a refusal's body too. */
    HttpRequest request = {
        .url = url, .headers = (const char *const *)headers.items, .limit = MAX(limit, 64 * KIB)};
    http_reply_free(reply);
    return download(session->job, &session->job->address, request, reply, err);
}

static bool sign_in_and_resend(OciSession *session, const char *url, size_t limit, HttpReply *reply,
                               Err *err)
{
    AUTO_FREE char *challenge = TAKE(reply->challenge);
    const Address *address = &session->job->address;
    /* A token may be the registry's own, or a password for its token service. */
    if (address->is_token) {
        free(session->authorization);
        session->authorization = xasprintf("Authorization: Bearer %s", address->password);
        if (!send_once(session, url, limit, reply, err))
            return false;
        if (reply->status != STATUS_UNAUTHORIZED && reply->status != STATUS_FORBIDDEN)
            return true;
    }
    return answer_challenge(session, challenge, err) && send_once(session, url, limit, reply, err);
}

bool oci_get(OciSession *session, const char *url, size_t limit, HttpReply *reply, Err *err)
{
    if (!send_once(session, url, limit, reply, err))
        return false;
    /* A token is for one repository and a short time, so any request may need a new one. */
    bool challenged = reply->status == STATUS_UNAUTHORIZED && reply->challenge;
    return (!challenged || sign_in_and_resend(session, url, limit, reply, err)) &&
           download_succeeded(reply, err);
}

json_t *oci_get_manifest(OciSession *session, const char *name, const char *reference,
                         char sha256[65], Err *err)
{
    AUTO_FREE char *url =
        xasprintf("%s/%s/manifests/%s", session->job->address.url, name, reference);
    AUTO_REPLY HttpReply reply = {0};
    if (!oci_get(session, url, MANIFEST_LIMIT, &reply, err))
        return NULL;
    sha256_hex(buf_text(&reply.body), reply.body.len, sha256);
    const char *expected = oci_digest_hex(reference);
    if (expected && !str_eq(expected, sha256)) {
        err_input(err, "the manifest has digest sha256:%s, not %s", sha256, reference);
        return NULL;
    }
    json_t *manifest = json_parse(buf_text(&reply.body), reply.body.len, err);
    if (!manifest)
        err_input(err, "the manifest is not JSON");
    return manifest;
}

void oci_session_end(OciSession *session)
{
    free(TAKE(session->authorization));
}
