#include "control/source/argocd_login.h"

#include "base/codec.h"
#include "kube/list.h"
#include "render/argocd/project.h"

#define SECRET_TYPE "argocd.argoproj.io/secret-type"
enum { MOST_SECRETS = 10000 };

static char *text_of(const json_t *secret, const char *key)
{
    AUTO_BUF Buf text = {0};
    base64_decode(json_text(json_at(secret, "data"), key), &text);
    return buf_take(&text);
}

static bool has(const json_t *secret, const char *key)
{
    return *json_text(json_at(secret, "data"), key);
}

static bool says(const json_t *secret, const char *key, const char *wanted)
{
    AUTO_FREE char *text = text_of(secret, key);
    return str_eq(str_trim(text), wanted);
}

/* Argo CD writes a registry with its scheme and without. */
static char *comparable(const char *url)
{
    return argocd_normal_url(url + (str_starts(url, "oci://") ? strlen("oci://") : 0));
}

/* A template is for all that begins with its URL, but never for a longer name of a host. */
static bool is_below(const char *url, const char *start)
{
    const char *host = strstr(start, "://") ? strstr(start, "://") + strlen("://") : start;
    return *host && str_starts(url, start) &&
           (strchr(host, '/') || strchr("/:", url[strlen(start)]));
}

typedef struct {
    const json_t *repository, *template;
} Found;

static Found find(const json_t *secrets, const char *repo_url, const char *project)
{
    AUTO_FREE char *url = comparable(repo_url);
    Found found = {0};
    size_t i, longest = 0;
    const json_t *secret;
    json_array_foreach (secrets, i, secret) {
        AUTO_FREE char *written = text_of(secret, "url");
        AUTO_FREE char *own = comparable(written);
        bool is_scoped = has(secret, "project");
        if (is_scoped && !says(secret, "project", project))
            continue;
        if (str_eq(json_label(secret, SECRET_TYPE), "repository")) {
            if (str_eq(own, url) && (is_scoped || !found.repository))
                found.repository = secret;
        } else if (is_below(url, own) && strlen(own) > longest) {
            found.template = secret;
            longest = strlen(own);
        }
    }
    return found;
}

static json_t *key_of(const json_t *secret, const char *key)
{
    return json_pack("{sOss}", "name", json_at(secret, "metadata.name"), "key", key);
}

/* NULL if it holds no login. */
static json_t *auth_of(const json_t *secret)
{
    if (has(secret, "password") && has(secret, "username"))
        return json_pack("{sss{soso}}", "type", "basic", "basic", "usernameRef",
                         key_of(secret, "username"), "passwordRef", key_of(secret, "password"));
    if (has(secret, "password"))
        return json_pack("{sss{ssso}}", "type", "basic", "basic", "username", "x-access-token",
                         "passwordRef", key_of(secret, "password"));
    if (has(secret, "bearerToken"))
        return json_pack("{sss{so}}", "type", "token", "token", "tokenRef",
                         key_of(secret, "bearerToken"));
    if (has(secret, "sshPrivateKey"))
        return json_pack("{sss{sos{ssss}}}", "type", "sshKey", "sshKey", "sshKeyRef",
                         key_of(secret, "sshPrivateKey"), "knownHostsRef", "name",
                         "argocd-ssh-known-hosts-cm", "key", "ssh_known_hosts");
    if (has(secret, "githubAppPrivateKey"))
        return json_pack("{sss{s{sO}}}", "type", "githubApp", "githubApp", "secretRef", "name",
                         json_at(secret, "metadata.name"));
    return NULL;
}

static bool check_supported(const json_t *secret, Err *err)
{
    static const char *const keys[] = {"tlsClientCertData", "gcpServiceAccountKey",
                                       "useAzureWorkloadIdentity", "azureServicePrincipalClientId"};
    for (size_t i = 0; i < COUNT(keys); i++)
        if (has(secret, keys[i]) && !says(secret, keys[i], "false"))
            return err_input(err, "Secret %s: %s: convoy has no such login",
                             json_text(secret, "metadata.name"), keys[i]);
    return true;
}

/* Argo CD keeps the authorities in one ConfigMap, by host. */
static bool add_authority(const Controller *controller, const char *namespace, json_t *spec,
                          Err *err)
{
    static const char name[] = "argocd-tls-certs-cm";
    const char *scheme_end = strstr(json_text(spec, "url"), "://");
    if (!scheme_end || json_at(spec, "tls"))
        return true;
    AUTO_FREE char *host = xstrndup(scheme_end + 3, strcspn(scheme_end + 3, ":/"));
    AUTO_JSON json_t *holder = NULL;
    if (!kube_read(controller->kube, &resource_config_maps, namespace, name, NULL, &holder, err))
        return false;
    if (json_object_get(json_at(holder, "data"), host))
        json_object_set_new(
            spec, "tls",
            json_pack("{s{ssssss}}", "caRef", "kind", "ConfigMap", "name", name, "key", host));
    return true;
}

json_t *source_with_argocd_login(const Controller *controller, const json_t *object, Err *err)
{
    const char *namespace = json_text(object, "metadata.namespace");
    Collection all = {&resource_secrets, namespace,
                      .labels = SECRET_TYPE " in (repository,repo-creds)"};
    AUTO_JSON json_t *secrets = kube_list_some(controller->kube, &all, MOST_SECRETS, err);
    if (!secrets)
        return NULL;
    Found found =
        find(secrets, json_str(object, "spec.auth.argocd.repoURL") ?: json_text(object, "spec.url"),
             str_or(json_str(object, "spec.auth.argocd.project"), "default"));
    AUTO_JSON json_t *copy = json_deep_copy(object);
    AUTO_JSON json_t *auth = auth_of(found.repository);
    json_t *spec = json_at(copy, "spec");
    const json_t *secret = auth ? found.repository : found.template;
    if (!check_supported(found.repository, err) || !check_supported(secret, err))
        return NULL;
    auth = auth ?: auth_of(secret);
    json_object_update(json_at(spec, "auth"), auth);
    if (says(found.repository, "insecure", "true"))
        json_object_set_new(json_ensure(spec, "tls"), "insecureSkipVerify", json_true());
    if (says(found.repository, "insecureOCIForceHttp", "true") ||
        says(secret, "insecureOCIForceHttp", "true"))
        json_object_set_new(spec, "plainHTTP", json_true());
    return add_authority(controller, namespace, spec, err) ? TAKE(copy) : NULL;
}
