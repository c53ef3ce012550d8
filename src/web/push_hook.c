/* The body is never parsed: a push only makes the controller ask the repository itself. */
#include "web/push_hook.h"

#include "base/log.h"
#include "control/source.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>

enum { STATUS_ACCEPTED = 202, STATUS_METHOD_NOT_ALLOWED = 405 };

/* By their hashes, so that not even the length shows in the time taken. */
static bool equal_in_constant_time(const char *a, const char *b)
{
    char hash_a[65], hash_b[65];
    sha256_hex(a, strlen(a), hash_a);
    sha256_hex(b, strlen(b), hash_b);
    return CRYPTO_memcmp(hash_a, hash_b, sizeof hash_a) == 0;
}

static bool proves_secret(const ServerRequest *request, const char *secret)
{
    const char *signature = server_request_header(request, "X-Hub-Signature-256");
    if (!signature)
        return equal_in_constant_time(str_or(server_request_header(request, "X-Gitlab-Token"), ""),
                                      secret);
    unsigned char mac[EVP_MAX_MD_SIZE];
    unsigned len = 0;
    HMAC(EVP_sha256(), secret, (int)strlen(secret), (const unsigned char *)request->body,
         request->body_len, mac, &len);
    AUTO_BUF Buf expected = {0};
    buf_adds(&expected, "sha256=");
    for (unsigned i = 0; i < len; i++)
        buf_addf(&expected, "%02x", mac[i]);
    return len > 0 && equal_in_constant_time(signature, buf_text(&expected));
}

static bool reports_push(const ServerRequest *request)
{
    const char *gitlab = server_request_header(request, "X-Gitlab-Event");
    return str_eq(server_request_header(request, "X-GitHub-Event"), "push") ||
           str_eq(gitlab, "Push Hook") || str_eq(gitlab, "Tag Push Hook");
}

static void answer(ServerReply *reply, int status, const char *text)
{
    reply->status = status;
    buf_addf(&reply->body, "%s\n", text);
}

void push_hook_handle(Controller *controller, const ServerRequest *request, ServerReply *reply)
{
    Source *source =
        source_find(controller, &git_repository_ops, request->path + strlen(PUSH_HOOK_PREFIX));
    const char *secret = source ? source->webhook_secret : NULL;
    /* The same work and the same answer whether or not there is such a repository. */
    bool proven = proves_secret(request, str_or(secret, "none")) && secret;
    if (!str_eq(request->method, "POST")) {
        answer(reply, STATUS_METHOD_NOT_ALLOWED, "only POST is allowed");
    } else if (!proven) {
        answer(reply, HTTP_UNAUTHORIZED, "no webhook has this address and secret");
    } else if (reports_push(request)) {
        log_debug("GitRepository %s: a push was reported", source->tracked.key);
        source_note_push(source);
        answer(reply, STATUS_ACCEPTED, "fetching");
    } else {
        buf_adds(&reply->body, "not a push; ignored\n");
    }
}
