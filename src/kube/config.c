/* Chooses the context, cluster and user, and lays the flags over them. */
#include "kube/config.h"

#include "io/file.h"
#include "kube/config_fields.h"
#include "kube/config_files.h"

static char *account_file(const char *name)
{
    const char *dir = getenv("CONVOY_SERVICE_ACCOUNT_DIR");
    return path_join(str_or(dir, "/var/run/secrets/kubernetes.io/serviceaccount"), name);
}

static bool has_service_address(void)
{
    return !str_empty(getenv("KUBERNETES_SERVICE_HOST")) &&
           !str_empty(getenv("KUBERNETES_SERVICE_PORT"));
}

static bool in_pod(void)
{
    if (!has_service_address())
        return false;
    AUTO_FREE char *token = account_file("token");
    return file_exists(token);
}

/* Unchecked, because paths and arguments need not be UTF-8. */
static void override(json_t *entry, const char *field, const char *text)
{
    if (!str_empty(text))
        json_object_set_new(entry, field, json_string_nocheck(text));
}

static void override_pem(json_t *entry, const char *field, const char *path)
{
    if (str_empty(path))
        return;
    AUTO_FREE char *data_field = xasprintf("%s-data", field);
    json_object_del(entry, data_field);
    override(entry, field, path);
}

static void override_cluster(json_t *cluster, const KubeFlags *flags)
{
    /* The name that was stored belongs to the server that was stored. */
    if (!str_empty(flags->server))
        json_object_del(cluster, "tls-server-name");
    override(cluster, "server", flags->server);
    override(cluster, "tls-server-name", flags->tls_server_name);
    if (flags->insecure_skip_tls_verify || !str_empty(flags->certificate_authority)) {
        json_object_del(cluster, "certificate-authority");
        json_object_del(cluster, "certificate-authority-data");
        override(cluster, "certificate-authority", flags->certificate_authority);
        json_object_set_new(cluster, "insecure-skip-tls-verify",
                            json_boolean(flags->insecure_skip_tls_verify));
    }
    if (flags->disable_compression)
        json_object_set_new(cluster, "disable-compression", json_true());
}

static void override_user(json_t *user, const KubeFlags *flags)
{
    override_pem(user, "client-certificate", flags->client_certificate);
    override_pem(user, "client-key", flags->client_key);
    if (!str_empty(flags->token))
        json_object_del(user, "tokenFile");
    override(user, "token", flags->token);
    override(user, "username", flags->username);
    override(user, "password", flags->password);
    override(user, "as", flags->as);
    override(user, "as-uid", flags->as_uid);
    if (flags->as_groups.count > 0) {
        json_t *groups = json_array();
        for (size_t i = 0; i < flags->as_groups.count; i++)
            json_array_append_new(groups, json_string_nocheck(flags->as_groups.items[i]));
        json_object_set_new(user, "as-groups", groups);
    }
}

static bool use_pod_account(json_t *cluster, json_t *user, Err *err)
{
    AUTO_FREE char *token = account_file("token");
    AUTO_FREE char *authority = account_file("ca.crt");
    if (!has_service_address())
        return err_input(err, "no cluster is configured: give --kubeconfig or --context, set "
                              "KUBECONFIG, or set a current-context in ~/.kube/config");
    if (!in_pod())
        return err_input(err, "no cluster is configured, and this Pod has no token at %s", token);

    const char *host = getenv("KUBERNETES_SERVICE_HOST"), *port = getenv("KUBERNETES_SERVICE_PORT");
    bool bare_ipv6 = str_contains(host, ":") && !str_starts(host, "[");
    AUTO_FREE char *server = xasprintf(bare_ipv6 ? "https://[%s]:%s" : "https://%s:%s", host, port);
    json_object_clear(user);
    override(cluster, "origin", "the Pod's service account");
    override(cluster, "server", server);
    if (file_exists(authority))
        override(cluster, "certificate-authority", authority);
    override(user, "origin", "the Pod's service account");
    override(user, "tokenFile", token);
    return true;
}

static char *default_namespace(void)
{
    if (!in_pod())
        return xstrdup("default");
    if (!str_empty(getenv("POD_NAMESPACE")))
        return xstrdup(getenv("POD_NAMESPACE"));
    AUTO_FREE char *path = account_file("namespace");
    AUTO_BUF Buf text = {0};
    Err ignored;
    bool found = file_read(path, KIB, &text, &ignored) && text.len > 0;
    return xstrdup(str_or(found ? str_trim(text.data) : NULL, "default"));
}

static bool set_request_timeout(KubeConfig *config, const char *text, Err *err)
{
    int64_t seconds;
    if (str_empty(text))
        return true;
    if (str_to_int(text, &seconds) && seconds >= 0 && seconds <= INT32_MAX) {
        config->request_timeout = seconds * SECOND;
        return true;
    }
    return duration_parse(text, &config->request_timeout, err) ||
           err_input(err, "--request-timeout: %s", err->text);
}

/* A copy of that entry; an empty one if no name is given. */
static json_t *choose(const json_t *files, const char *stanza, const char *name, bool required,
                      Err *err)
{
    json_t *entry = json_object_get(json_object_get(files, stanza), str_or(name, ""));
    if (entry)
        return json_copy(entry);
    if (required && !str_empty(name)) {
        err_input(err, "kubeconfig: there is no %s \"%s\"", stanza, name);
        return NULL;
    }
    return json_object();
}

/* An error begins with the entry's origin, or with `where` if it has none. */
static bool use_entries(const json_t *cluster, const json_t *user, const char *where,
                        KubeConfig *out, Err *err)
{
    if (!kube_config_set_cluster(out, cluster, err))
        return err_wrap(err, "%s", str_or(json_str(cluster, "origin"), where));
    if (!kube_config_set_user(out, user, err))
        return err_wrap(err, "%s", str_or(json_str(user, "origin"), where));
    return true;
}

static bool load(const KubeFlags *flags, const json_t *files, KubeConfig *out, Err *err)
{
    const char *context_name = str_or(flags->context, json_str(files, "current-context"));
    AUTO_JSON json_t *context = choose(files, "context", context_name, true, err);
    if (!context)
        return false;
    const char *cluster_name = str_or(flags->cluster, json_str(context, "cluster"));
    bool cluster_needed = !str_empty(flags->cluster) || str_empty(flags->server);
    AUTO_JSON json_t *cluster = choose(files, "cluster", cluster_name, cluster_needed, err);
    if (!cluster)
        return false;
    const char *user_name = str_or(flags->user, json_str(context, "user"));
    AUTO_JSON json_t *user = choose(files, "user", user_name, !str_empty(flags->user), err);
    if (!user)
        return false;

    bool unconfigured = json_object_size(cluster) == 0 && str_empty(flags->server);
    if (unconfigured && !use_pod_account(cluster, user, err))
        return false;
    override_cluster(cluster, flags);
    override_user(user, flags);
    if (!use_entries(cluster, user, "connection flags", out, err))
        return false;

    const char *namespace = str_or(flags->namespace, json_str(context, "namespace"));
    out->namespace = str_empty(namespace) ? default_namespace() : xstrdup(namespace);
    return set_request_timeout(out, flags->request_timeout, err);
}

bool kube_config_load(const KubeFlags *flags, KubeConfig *out, Err *err)
{
    *out = (KubeConfig){.sets_clock = true};
    AUTO_JSON json_t *files = kube_config_read_files(flags->kubeconfig, err);
    if (files && load(flags, files, out, err))
        return true;
    kube_config_free(out);
    return false;
}

static json_t *choose_stored(const char *where, const json_t *stored, const char *stanza,
                             const char *name, bool trusted, Err *err)
{
    AUTO_JSON json_t *entry = choose(stored, stanza, name, true, err);
    const char *field = trusted ? NULL : kube_config_local_field(stanza, entry);
    if (!entry)
        err_wrap(err, "%s", where);
    else if (field)
        err_input(err,
                  "%s: %s is not allowed here, as it would %s with the controller's own rights; "
                  "put the credentials in the kubeconfig itself",
                  json_text(entry, "origin"), field,
                  str_eq(field, "exec") ? "run a program" : "read a file");
    return field ? NULL : TAKE(entry);
}

static bool load_stored(const char *where, const json_t *stored, const char *server, bool trusted,
                        KubeConfig *out, Err *err)
{
    const char *current = json_str(stored, "current-context");
    if (!current)
        return err_input(err, "%s: current-context is missing", where);
    AUTO_JSON json_t *context = choose_stored(where, stored, "context", current, trusted, err);
    if (!context)
        return false;
    AUTO_JSON json_t *cluster =
        choose_stored(where, stored, "cluster", json_str(context, "cluster"), trusted, err);
    if (!cluster)
        return false;
    AUTO_JSON json_t *user =
        choose_stored(where, stored, "user", json_str(context, "user"), trusted, err);
    if (!user)
        return false;
    override_cluster(cluster, &(KubeFlags){.server = server});
    out->namespace = xstrdup(str_or(json_str(context, "namespace"), "default"));
    return use_entries(cluster, user, where, out, err);
}

bool kube_config_parse(const char *where, const char *text, const char *server, bool trusted,
                       KubeConfig *out, Err *err)
{
    *out = (KubeConfig){0};
    AUTO_JSON json_t *stored = kube_config_read_text(where, text, err);
    if (stored && load_stored(where, stored, server, trusted, out, err))
        return true;
    kube_config_free(out);
    return false;
}

void kube_config_free(KubeConfig *config)
{
    char *owned[] = {config->server,          config->namespace,  config->ca_pem,
                     config->tls_server_name, config->proxy_url,  config->cert_pem,
                     config->key_pem,         config->cert_file,  config->key_file,
                     config->token,           config->token_file, config->username,
                     config->password};
    for (size_t i = 0; i < COUNT(owned); i++)
        free(owned[i]);
    json_decref(config->exec);
    json_decref(config->exec_cluster_config);
    strlist_free(&config->impersonation);
    *config = (KubeConfig){0};
}
