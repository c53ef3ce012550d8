#include "kube/config_fields.h"

#include "base/codec.h"
#include "io/file.h"

#include <ctype.h>
#include <curl/curl.h>
#include <strings.h>

bool fits_in_header(const char *text)
{
    for (; text && *text; text++)
        if (iscntrl((unsigned char)*text) && *text != '\t')
            return false;
    return true;
}

static bool has(const json_t *entry, const char *field)
{
    return !str_empty(json_str(entry, field));
}

static char *copy_field(const json_t *entry, const char *field)
{
    return has(entry, field) ? xstrdup(json_str(entry, field)) : NULL;
}

/* Reads the file named by field, or decodes its twin that ends in -data. */
static bool read_pem(const json_t *entry, const char *field, char **pem, Err *err)
{
    AUTO_FREE char *data_field = xasprintf("%s-data", field);
    AUTO_BUF Buf text = {0};
    if (has(entry, field) && has(entry, data_field))
        return err_input(err, "give %s or %s, not both", field, data_field);
    if (has(entry, field)) {
        if (!file_read(json_str(entry, field), CREDENTIAL_MAX_BYTES, &text, err))
            return err_wrap(err, "%s", field);
    } else if (!has(entry, data_field)) {
        return true;
    } else if (!base64_decode(json_str(entry, data_field), &text)) {
        return err_input(err, "%s is not base64", data_field);
    }
    if (!str_contains(buf_text(&text), "-----BEGIN "))
        return err_input(err, "%s holds no PEM data", has(entry, field) ? field : data_field);
    *pem = buf_take(&text);
    return true;
}

static bool is_url(const char *text)
{
    CURLU *url = curl_url();
    bool ok = curl_url_set(url, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK;
    curl_url_cleanup(url);
    return ok;
}

static bool set_server(KubeConfig *config, const char *text, Err *err)
{
    const char *mark = strstr(text, "://"), *rest = mark ? mark + 3 : text;
    bool secure = strncasecmp(text, "https://", 8) == 0;
    if (mark && !secure && strncasecmp(text, "http://", 7) != 0)
        return err_input(err, "server must be an http or https URL");
    /* The address is shown in messages. */
    if (memchr(rest, '@', strcspn(rest, "/")))
        return err_input(err, "server must not hold a user or password");
    size_t len = strcspn(rest, "?#");
    while (len > 0 && rest[len - 1] == '/')
        len--;
    config->server = xasprintf("%s://%.*s", secure ? "https" : "http", (int)len, rest);
    return (*rest != '/' && is_url(config->server)) || err_input(err, "server is not a valid URL");
}

static bool is_proxy_url(const char *text)
{
    return (str_starts(text, "http://") || str_starts(text, "https://") ||
            str_starts(text, "socks5://")) &&
           is_url(text);
}

bool kube_config_set_cluster(KubeConfig *config, const json_t *cluster, Err *err)
{
    if (!has(cluster, "server"))
        return err_input(err, "server is missing");
    if (!set_server(config, json_str(cluster, "server"), err))
        return false;
    config->disable_compression = json_bool(cluster, "disable-compression", false);
    config->proxy_url = copy_field(cluster, "proxy-url");
    if (config->proxy_url && !is_proxy_url(config->proxy_url))
        return err_input(err, "proxy-url must be an http, https or socks5 URL");
    if (!str_starts(config->server, "https:"))
        return true;

    config->insecure = json_bool(cluster, "insecure-skip-tls-verify", false);
    config->tls_server_name = copy_field(cluster, "tls-server-name");
    if (!fits_in_header(config->tls_server_name))
        return err_input(err, "tls-server-name holds a control character");
    if (!read_pem(cluster, "certificate-authority", &config->ca_pem, err))
        return false;
    if (config->ca_pem && config->insecure)
        return err_input(err, "give certificate-authority or insecure-skip-tls-verify, not both");
    const json_t *extension =
        json_find(json_at(cluster, "extensions"), "name", "client.authentication.k8s.io/exec");
    config->exec_cluster_config = json_incref(json_at(extension, "extension"));
    return true;
}

static bool add_header(KubeConfig *config, const char *name, const char *field, const json_t *value,
                       Err *err)
{
    const char *text = json_string_value(value);
    /* An empty header would be dropped, and the request would run with other rights. */
    if (!text || !text[strspn(text, " \t")] || !fits_in_header(text))
        return err_input(err, "%s must be one line of text", field);
    strlist_addf(&config->impersonation, "Impersonate-%s: %s", name, text);
    return true;
}

static bool add_headers(KubeConfig *config, const char *name, const char *field,
                        const json_t *values, Err *err)
{
    for (size_t i = 0; i < json_array_size(values); i++)
        if (!add_header(config, name, field, json_array_get(values, i), err))
            return false;
    return true;
}

static bool set_impersonation(KubeConfig *config, const json_t *user, Err *err)
{
    json_t *groups = json_at(user, "as-groups"), *extra = json_at(user, "as-user-extra");
    if (!has(user, "as")) {
        if (has(user, "as-uid") || json_array_size(groups) || json_object_size(extra))
            return err_input(err, "as-uid, as-groups and as-user-extra need a user in \"as\"");
        return true;
    }
    if (!add_header(config, "User", "as", json_at(user, "as"), err) ||
        (has(user, "as-uid") &&
         !add_header(config, "Uid", "as-uid", json_at(user, "as-uid"), err)) ||
        !add_headers(config, "Group", "as-groups", groups, err))
        return false;
    const char *key;
    json_t *values;
    json_object_foreach (extra, key, values) {
        if (!json_is_array(values))
            return err_input(err, "as-user-extra must hold lists of strings");
        AUTO_BUF Buf name = {0};
        buf_adds(&name, "Extra-");
        buf_add_url_escaped(&name, key);
        if (!add_headers(config, buf_text(&name), "as-user-extra", values, err))
            return false;
    }
    return true;
}

static bool set_certificate(KubeConfig *config, const json_t *user, Err *err)
{
    if (!read_pem(user, "client-certificate", &config->cert_pem, err))
        return false;
    if (!config->cert_pem)
        return true;
    if (!read_pem(user, "client-key", &config->key_pem, err))
        return false;
    config->cert_file = copy_field(user, "client-certificate");
    config->key_file = copy_field(user, "client-key");
    return config->key_pem || err_input(err, "client-certificate needs client-key");
}

static bool set_token(KubeConfig *config, const json_t *user, Err *err)
{
    config->token = copy_field(user, "token");
    config->token_file = copy_field(user, "tokenFile");
    if (config->token_file && !config->token) {
        AUTO_BUF Buf text = {0};
        if (!file_read(config->token_file, CREDENTIAL_MAX_BYTES, &text, err))
            return err_wrap(err, "tokenFile");
    }
    if (json_is_object(json_at(user, "auth-provider")) && !config->token && !config->token_file) {
        config->token = copy_field(user, "auth-provider.config.id-token");
        if (!config->token)
            return err_input(err,
                             "auth-provider \"%s\" is not supported, and has no stored id-token; "
                             "use an exec plugin, such as kubelogin or gke-gcloud-auth-plugin",
                             json_text(user, "auth-provider.name"));
    }
    if (config->token && !fits_in_header(str_trim(config->token)))
        return err_input(err, "token must be one line of text");
    return true;
}

static bool set_password(KubeConfig *config, const json_t *user, Err *err)
{
    if (!has(user, "username"))
        return true;
    if (config->token || config->token_file)
        return err_input(err, "give a token or a username and password, not both");
    config->username = copy_field(user, "username");
    config->password = copy_field(user, "password");
    return true;
}

static bool check_exec(const json_t *exec, Err *err)
{
    const char *version = json_text(exec, "apiVersion"), *mode = json_text(exec, "interactiveMode");
    bool beta = str_eq(version, "client.authentication.k8s.io/v1beta1");
    if (!has(exec, "command"))
        return err_input(err, "exec.command is missing");
    if (!beta && !str_eq(version, "client.authentication.k8s.io/v1"))
        return err_input(err,
                         "exec.apiVersion must be client.authentication.k8s.io/v1 or v1beta1, "
                         "not \"%s\"",
                         version);
    if (!str_eq(mode, "Never") && !str_eq(mode, "IfAvailable") && !str_eq(mode, "Always") &&
        !(beta && !*mode))
        return err_input(err, "exec.interactiveMode must be Never, IfAvailable or Always");
    const json_t *env = json_at(exec, "env");
    for (size_t i = 0; i < json_array_size(env); i++) {
        const json_t *variable = json_array_get(env, i), *value = json_at(variable, "value");
        if (!has(variable, "name") || (value && !json_is_null(value) && !json_is_string(value)))
            return err_input(err, "exec.env[%zu] needs a name and a value that are strings", i);
    }
    return true;
}

static bool set_exec(KubeConfig *config, const json_t *user, Err *err)
{
    json_t *exec = json_at(user, "exec");
    if (!json_is_object(exec))
        return true;
    if (json_is_object(json_at(user, "auth-provider")))
        return err_input(err, "give exec or auth-provider, not both");
    if (!check_exec(exec, err))
        return false;
    /* Any other credential wins, so that --token can stand in for a plugin. */
    if (!config->token && !config->token_file && !config->username && !config->cert_pem)
        config->exec = json_incref(exec);
    return true;
}

bool kube_config_set_user(KubeConfig *config, const json_t *user, Err *err)
{
    if (!set_impersonation(config, user, err))
        return false;
    /* Like kubectl, never send credentials in the clear. */
    if (!str_starts(config->server, "https:"))
        return true;
    return set_certificate(config, user, err) && set_token(config, user, err) &&
           set_password(config, user, err) && set_exec(config, user, err);
}
