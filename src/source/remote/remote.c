#include "source/remote/remote.h"

#include "base/codec.h"
#include "manifest/redact.h"
#include "source/remote/kind.h"

#define TEXTS(remote)                                                                              \
    {                                                                                              \
        &(remote)->url, &(remote)->username, &(remote)->password, &(remote)->token,                \
            &(remote)->token_service, &(remote)->ssh_key, &(remote)->known_hosts,                  \
            &(remote)->ca_pem, &(remote)->allowed_signers, &(remote)->app_id, &(remote)->app_key,  \
            &(remote)->app_installation, &(remote)->app_api                                        \
    }

Remote *remote_copy(const Remote *remote)
{
    Remote *copy = NEW(Remote);
    *copy = *remote;
    copy->wanted = NULL;
    const char **texts[] = TEXTS(copy);
    for (size_t i = 0; i < COUNT(texts); i++)
        *texts[i] = xstrdup(*texts[i]);
    return copy;
}

void remote_free(Remote **remote)
{
    if (!*remote)
        return;
    const char **texts[] = TEXTS(*remote);
    for (size_t i = 0; i < COUNT(texts); i++)
        free((char *)*texts[i]);
    free(TAKE(*remote));
}

Digest remote_key(const Remote *remote)
{
    Digest key = remote_content_key(remote);
    const char *const *texts[] = TEXTS(remote);
    for (size_t i = 0; i < COUNT(texts); i++)
        digest_add_text(&key, *texts[i]);
    bool switches[] = {remote->insecure, remote->plain_http, remote->allow_file};
    digest_add(&key, switches, sizeof switches);
    return key;
}

Digest remote_content_key(const Remote *remote)
{
    Digest key = digest_of_text(remote->kind->type);
    digest_add_text(&key, remote->url);
    digest_add_text(&key, remote->allowed_signers);
    bool switches[] = {remote->skip_submodules, remote->allowed_signers != NULL};
    digest_add(&key, switches, sizeof switches);
    return key;
}

void remote_redact(const Remote *remote, Err *err)
{
    const char *secret = remote->password ? remote->password : remote->token;
    if (!secret)
        return;
    AUTO_FREE char *pair = xasprintf("%s:%s", str_or(remote->username, TOKEN_USERNAME), secret);
    AUTO_BUF Buf encoded = {0};
    base64_encode(pair, strlen(pair), &encoded);
    Redactor redactor = {0};
    redactor_add(&redactor, secret);
    redactor_add(&redactor, buf_text(&encoded));
    redactor_apply(&redactor, err->text);
    redactor_free(&redactor);
}
