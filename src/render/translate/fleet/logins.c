/* The Secrets that a GitRepo names, which stay as Fleet had them. */
#include "render/translate/fleet/fleet.h"

#include "base/codec.h"
#include "base/regex.h"
#include "io/file.h"

static json_t *key_of(const char *secret, const char *key)
{
    return json_pack("{ssss}", "name", secret, "key", key);
}

static json_t *web_auth(const char *secret)
{
    return json_pack("{sss{s{ss}}}", "type", "secret", "secret", "secretRef", "name", secret);
}

/* A source takes certificates only by reference. What is not base64 of text is left. */
static json_t *take_authorities(Origin *origin)
{
    AUTO_BUF Buf pem = {0};
    json_t *data = base64_decode(json_text(origin->spec, "caBundle"), &pem) && pem.len
                       ? json_pack("{ss}", "ca.crt", buf_text(&pem))
                       : NULL;
    if (!data)
        return NULL;
    take_text(origin, origin->spec, "caBundle");
    json_t *holder = import_make_shared(origin, "v1", "ConfigMap", origin->name, data);
    json_object_set(holder, "data", json_at(holder, "spec"));
    json_object_del(holder, "spec");
    json_t *ref = key_of(json_text(holder, "metadata.name"), "ca.crt");
    json_set_text(ref, "kind", "ConfigMap");
    return ref;
}

void fleet_take_git_access(Origin *origin, const char *url, json_t *spec)
{
    if (take_switch(origin, origin->spec, "insecureSkipTLSVerify")) {
        take_text(origin, origin->spec, "caBundle");
        import_set(spec, "tls", "insecureSkipVerify", json_true());
    }
    import_set(spec, "tls", "caRef", take_authorities(origin));
    if (json_at(origin->spec, "helmSecretName") && !*json_text(origin->spec, "helmRepoURLRegex"))
        import_note(origin, EFFECT_NOTE, "spec.helmSecretName",
                    "without helmRepoURLRegex it is sent nowhere");
    const char *secret = take_name(origin, origin->spec, "clientSecretName");
    if (!secret)
        return;
    if (str_starts(url, "http://") || str_starts(url, "https://")) {
        json_object_set_new(spec, "auth", web_auth(secret));
        return;
    }
    json_t *hosts = key_of(secret, "known_hosts");
    json_set_text(hosts, "kind", "Secret");
    json_object_set_new(spec, "auth",
                        json_pack("{sss{soso}}", "type", "sshKey", "sshKey", "sshKeyRef",
                                  key_of(secret, "ssh-privatekey"), "knownHostsRef", hosts));
    import_note(origin, EFFECT_NOTE, "spec.clientSecretName", "it needs the key known_hosts");
}

/* Without a pattern, Fleet sends the login nowhere. */
bool fleet_add_chart_login(Origin *origin, const json_t *repo, const char *address, bool is_index,
                           Err *err)
{
    const char *secret = json_str(repo, "helm.secret"), *pattern = json_str(repo, "helm.pattern");
    if (!secret || !pattern)
        return true;
    AUTO_FREE char *anchored = xasprintf("^(?:%s)", pattern);
    bool matches = false;
    if (!regex_search(anchored, address, strlen(address), &matches, err))
        return err_wrap(err, "helmRepoURLRegex");
    if (!matches)
        return true;
    AUTO_FREE char *whole = xstrndup(address, strcspn(address, "?#"));
    AUTO_FREE char *url = is_index ? xstrdup(whole) : path_dir(whole);
    if (strpbrk(url, "@ "))
        return err_input(err, "helm: the chart's URL has a login or a space in it");
    import_make_shared(origin, SOURCE_API, "HelmRegistry", json_text(repo, "name"),
                       json_pack("{ssso}", "url", url, "auth", web_auth(secret)));
    return true;
}
