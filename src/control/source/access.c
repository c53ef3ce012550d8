#include "control/source/access.h"

#include "base/codec.h"

Digest source_access_digest(const json_t *object)
{
    static const char *const unrelated[] = {
        "interval", "minSyncInterval", "webhook", "allowedNamespaces", "ref", "artifact"};
    AUTO_JSON json_t *spec = json_copy(json_at(object, "spec"));
    for (size_t i = 0; i < COUNT(unrelated); i++)
        json_object_del(spec, unrelated[i]);
    AUTO_FREE char *text = spec ? json_to_text(spec) : NULL;
    return digest_of_text(str_or(text, ""));
}

/* `echo` and editors end a file with a line break that is no part of a password. */
static void cut_line_ends(Buf *text)
{
    while (text->len > 0 && strchr("\r\n", text->data[text->len - 1]))
        buf_resize(text, text->len - 1);
}

bool source_read_reference(const Controller *controller, const json_t *object, const char *field,
                           const Resource *resource, char **out, Err *err)
{
    const json_t *ref = json_at(object, field);
    if (!ref)
        return true;
    const char *kind = json_str(ref, "kind");
    if (kind)
        resource = str_eq(kind, "Secret") ? &resource_secrets : &resource_config_maps;
    const char *name = json_text(ref, "name"), *key = json_text(ref, "key");
    AUTO_JSON json_t *holder = NULL;
    if (!kube_read(controller->kube, resource, json_text(object, "metadata.namespace"), name, NULL,
                   &holder, err))
        return err_wrap(err, "%s", field);
    if (!holder)
        return err_input(err, "%s: %s %s does not exist", field, resource->kind, name);
    const char *stored =
        str_or(json_string_value(json_object_get(json_at(holder, "data"), key)), "");
    AUTO_BUF Buf text = {0};
    if (resource == &resource_secrets)
        base64_decode(stored, &text);
    else
        buf_adds(&text, stored);
    bool is_text = strlen(buf_text(&text)) == text.len;
    cut_line_ends(&text);
    if (text.len == 0 || !is_text)
        return err_input(err, "%s: %s %s has no text under the key %s", field, resource->kind, name,
                         key);
    *out = buf_take(&text);
    return true;
}

Remote *source_read_remote(const Controller *controller, const SourceKind *kind,
                           const json_t *object, Err *err)
{
    if (json_str(object, "spec.hold.message")) {
        err_input(err, "not translated: %s", json_text(object, "spec.hold.message"));
        return NULL;
    }
    AUTO_REMOTE Remote *remote =
        remote_copy(&(Remote){.kind = kind,
                              .url = json_text(object, "spec.url"),
                              .username = json_str(object, "spec.auth.basic.username"),
                              .token_service = json_str(object, "spec.auth.tokenService"),
                              .insecure = json_bool(object, "spec.tls.insecureSkipVerify", false),
                              .plain_http = json_bool(object, "spec.plainHTTP", false),
                              .skip_submodules = !json_bool(object, "spec.submodules", true),
                              .allow_file = controller->allow_file_sources});
    const struct {
        const char *field;
        const Resource *by_default;
        const char **text;
    } references[] = {
        {"spec.auth.basic.passwordRef", &resource_secrets, &remote->password},
        {"spec.auth.token.tokenRef", &resource_secrets, &remote->token},
        {"spec.auth.sshKey.sshKeyRef", &resource_secrets, &remote->ssh_key},
        {"spec.auth.sshKey.knownHostsRef", &resource_config_maps, &remote->known_hosts},
        {"spec.tls.caRef", &resource_secrets, &remote->ca_pem},
        {"spec.verify.allowedSignersRef", &resource_config_maps, &remote->allowed_signers},
    };
    for (size_t i = 0; i < COUNT(references); i++) {
        char *text = NULL;
        if (!source_read_reference(controller, object, references[i].field,
                                   references[i].by_default, &text, err))
            return NULL;
        *references[i].text = text;
    }
    return TAKE(remote);
}
