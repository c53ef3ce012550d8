#include "control/source/access.h"

#include "base/codec.h"
#include "control/source/argocd_login.h"
#include "source/login/docker_config.h"

#define DOCKER_KEY ".dockerconfigjson"

Digest source_access_digest(const json_t *object)
{
    static const char *const unrelated[] = {"interval",     "minSyncInterval",   "webhook",
                                            "commitStatus", "allowedNamespaces", "ref",
                                            "artifact"};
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

static json_t *read_holder(const Controller *controller, const json_t *object, const char *field,
                           const Resource *resource, Err *err)
{
    const char *name = json_text(json_at(object, field), "name");
    json_t *holder = NULL;
    if (!kube_read(controller->kube, resource, json_text(object, "metadata.namespace"), name, NULL,
                   &holder, err))
        err_wrap(err, "%s", field);
    else if (!holder)
        err_input(err, "%s: %s %s does not exist", field, resource->kind, name);
    return holder;
}

/* NULL if there is none. */
static char *text_under(const json_t *holder, const Resource *resource, const char *key)
{
    const char *stored =
        str_or(json_string_value(json_object_get(json_at(holder, "data"), key)), "");
    AUTO_BUF Buf text = {0};
    if (resource == &resource_secrets)
        base64_decode(stored, &text);
    else
        buf_adds(&text, stored);
    bool is_text = strlen(buf_text(&text)) == text.len;
    cut_line_ends(&text);
    return text.len > 0 && is_text ? buf_take(&text) : NULL;
}

static bool lacks(const char *field, const json_t *holder, const char *key, Err *err)
{
    return err_input(err, "%s: %s %s has no text under the key %s", field,
                     json_text(holder, "kind"), json_text(holder, "metadata.name"), key);
}

bool source_read_reference(const Controller *controller, const json_t *object, const char *field,
                           const Resource *resource, char **out, Err *err)
{
    const json_t *ref = json_at(object, field);
    if (!ref)
        return true;
    const char *kind = json_str(ref, "kind"), *key = json_text(ref, "key");
    if (kind)
        resource = str_eq(kind, "Secret") ? &resource_secrets : &resource_config_maps;
    AUTO_JSON json_t *holder = read_holder(controller, object, field, resource, err);
    return holder && ((*out = text_under(holder, resource, key)) || lacks(field, holder, key, err));
}

static char *number_at(const json_t *object, const char *path)
{
    return json_at(object, path) ? json_to_text(json_at(object, path)) : NULL;
}

/* The keys are those of Flux and Argo CD. */
static bool read_github_app(const Controller *controller, const json_t *object, Remote *remote,
                            Err *err)
{
    static const char field[] = "spec.auth.githubApp.secretRef";
    const json_t *app = json_at(object, "spec.auth.githubApp");
    remote->app_id = number_at(app, "appID");
    remote->app_installation = number_at(app, "installationID");
    remote->app_api = xstrdup(json_str(app, "baseURL"));
    if (!json_at(object, field))
        return true;
    const Resource *secrets = &resource_secrets;
    AUTO_JSON json_t *secret = read_holder(controller, object, field, secrets, err);
    if (!secret)
        return false;
    remote->app_id = text_under(secret, secrets, "githubAppID");
    remote->app_key = text_under(secret, secrets, "githubAppPrivateKey");
    remote->app_installation =
        remote->app_installation ?: text_under(secret, secrets, "githubAppInstallationID");
    remote->app_api = remote->app_api
                          ?: text_under(secret, secrets, "githubAppBaseURL")
                             ?: text_under(secret, secrets, "githubAppEnterpriseBaseUrl");
    return (remote->app_id || lacks(field, secret, "githubAppID", err)) &&
           (remote->app_key || lacks(field, secret, "githubAppPrivateKey", err));
}

static bool apply_docker_config(const char *field, const json_t *secret, const char *key,
                                Remote *remote, Err *err)
{
    AUTO_FREE char *config = text_under(secret, &resource_secrets, key);
    if (!config)
        return lacks(field, secret, key, err);
    return docker_config_apply(config, remote, err) ||
           err_wrap(err, "%s: Secret %s, %s", field, json_text(secret, "metadata.name"), key);
}

static bool read_docker_config(const Controller *controller, const json_t *object, Remote *remote,
                               Err *err)
{
    static const char field[] = "spec.auth.dockerConfig.secretRef";
    const json_t *ref = json_at(object, field);
    if (!ref)
        return true;
    AUTO_JSON json_t *secret = read_holder(controller, object, field, &resource_secrets, err);
    return secret &&
           apply_docker_config(field, secret, json_str(ref, "key") ?: DOCKER_KEY, remote, err);
}

/* As in Flux, the keys of the Secret say what kind of login it is. */
static bool read_any_secret(const Controller *controller, const json_t *object, Remote *remote,
                            Err *err)
{
    static const char field[] = "spec.auth.secret.secretRef";
    if (!json_at(object, field))
        return true;
    const Resource *secrets = &resource_secrets;
    AUTO_JSON json_t *secret = read_holder(controller, object, field, secrets, err);
    if (!secret)
        return false;
    AUTO_FREE char *ca =
        text_under(secret, secrets, "ca.crt") ?: text_under(secret, secrets, "caFile") ?: text_under(secret, secrets, "cacerts");
    bool has_ca = ca != NULL;
    remote->ca_pem = remote->ca_pem ?: TAKE(ca);
    if (json_object_get(json_at(secret, "data"), DOCKER_KEY))
        return apply_docker_config(field, secret, DOCKER_KEY, remote, err);
    if ((remote->token = text_under(secret, secrets, "bearerToken")))
        return true;
    remote->username = text_under(secret, secrets, "username");
    remote->password = text_under(secret, secrets, "password");
    return remote->password || (has_ca && !remote->username) ||
           lacks(field, secret, "password, bearerToken or " DOCKER_KEY, err);
}

Remote *source_read_remote(const Controller *controller, const SourceKind *kind,
                           const json_t *object, Err *err)
{
    if (json_str(object, "spec.hold.message")) {
        err_input(err, "not translated: %s", json_text(object, "spec.hold.message"));
        return NULL;
    }
    bool is_argocd = str_eq(json_str(object, "spec.auth.type"), "argocd");
    AUTO_JSON json_t *found = is_argocd ? source_with_argocd_login(controller, object, err) : NULL;
    if (is_argocd && !(object = found))
        return NULL;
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
        {"spec.auth.basic.usernameRef", &resource_secrets, &remote->username},
        {"spec.auth.githubApp.privateKey", &resource_secrets, &remote->app_key},
        {"spec.auth.basic.passwordRef", &resource_secrets, &remote->password},
        {"spec.auth.token.tokenRef", &resource_secrets, &remote->token},
        {"spec.auth.sshKey.sshKeyRef", &resource_secrets, &remote->ssh_key},
        {"spec.auth.sshKey.knownHostsRef", &resource_config_maps, &remote->known_hosts},
        {"spec.tls.caRef", &resource_secrets, &remote->ca_pem},
        {"spec.verify.allowedSignersRef", &resource_config_maps, &remote->allowed_signers},
    };
    for (size_t i = 0; i < COUNT(references); i++) {
        if (!source_read_reference(controller, object, references[i].field,
                                   references[i].by_default, (char **)references[i].text, err))
            return NULL;
    }
    return read_github_app(controller, object, remote, err) &&
                   read_docker_config(controller, object, remote, err) &&
                   read_any_secret(controller, object, remote, err)
               ? TAKE(remote)
               : NULL;
}
