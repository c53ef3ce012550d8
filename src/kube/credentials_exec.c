#include "kube/credentials_exec.h"

#include "base/codec.h"
#include "io/file.h"
#include "io/process.h"
#include "kube/config_fields.h"
#include "manifest/yaml/yaml.h"

#include <unistd.h>

/* Long enough for someone to log in through a browser. */
#define PLUGIN_TIMEOUT (5 * MINUTE)

static bool passes_stderr_on;

void credentials_exec_pass_stderr(bool wanted)
{
    passes_stderr_on = wanted;
}

static json_t *cluster_info(const KubeConfig *config)
{
    json_t *cluster = json_object();
    AUTO_BUF Buf authority = {0};
    if (config->ca_pem)
        base64_encode(config->ca_pem, strlen(config->ca_pem), &authority);
    json_set_text(cluster, "server", config->server);
    json_set_text(cluster, "tls-server-name", config->tls_server_name);
    json_set_text(cluster, "certificate-authority-data", buf_text(&authority));
    json_set_text(cluster, "proxy-url", config->proxy_url);
    if (config->insecure)
        json_object_set_new(cluster, "insecure-skip-tls-verify", json_true());
    if (config->disable_compression)
        json_object_set_new(cluster, "disable-compression", json_true());
    if (config->exec_cluster_config)
        json_object_set(cluster, "config", config->exec_cluster_config);
    return cluster;
}

static void add_environment(const KubeConfig *config, bool interactive, StrList *env)
{
    const json_t *variables = json_at(config->exec, "env");
    for (size_t i = 0; i < json_array_size(variables); i++) {
        const json_t *variable = json_array_get(variables, i);
        strlist_addf(env, "%s=%s", json_text(variable, "name"), json_text(variable, "value"));
    }
    AUTO_JSON json_t *request =
        json_pack("{s:s, s:s, s:{s:b}}", "apiVersion", json_text(config->exec, "apiVersion"),
                  "kind", "ExecCredential", "spec", "interactive", interactive);
    if (json_bool(config->exec, "provideClusterInfo", false))
        json_object_set_new(json_at(request, "spec"), "cluster", cluster_info(config));
    AUTO_FREE char *text = json_to_text(request);
    strlist_addf(env, "KUBERNETES_EXEC_INFO=%s", text);
}

static bool run_plugin(const KubeConfig *config, Buf *answer, Err *err)
{
    const char *program = json_text(config->exec, "command");
    const char *mode = json_text(config->exec, "interactiveMode");
    bool interactive = !str_eq(mode, "Never") && isatty(STDIN_FILENO);
    if (str_eq(mode, "Always") && !interactive)
        return err_input(err, "%s needs a terminal (interactiveMode is Always)", program);

    AUTO_STRLIST StrList argv = {0};
    AUTO_STRLIST StrList env = {0};
    strlist_add(&argv, program);
    const json_t *args = json_at(config->exec, "args");
    for (size_t i = 0; i < json_array_size(args); i++)
        strlist_add(&argv, json_string_value(json_array_get(args, i)));
    add_environment(config, interactive, &env);
    Command command = {.argv = (const char *const *)argv.items,
                       .env = (const char *const *)env.items,
                       .inherit_env = true,
                       .interactive = interactive,
                       .shares_stderr = passes_stderr_on,
                       .timeout = PLUGIN_TIMEOUT,
                       .limit = CREDENTIAL_MAX_BYTES};
    if (process_run(&command, answer, NULL, err))
        return true;
    const char *hint = json_text(config->exec, "installHint");
    bool missing = strchr(program, '/') ? !file_exists(program) : err->absent;
    if (missing)
        err_input(err, "%s is not installed%s%s", program, *hint ? "\n" : "", hint);
    return false;
}

static bool check_answer(const json_t *answer, const char *version, Millis *expires, Err *err)
{
    if (!str_eq(json_str(answer, "kind"), "ExecCredential"))
        return err_set(err, "its answer is not an ExecCredential");
    if (!str_eq(json_str(answer, "apiVersion"), version))
        return err_set(err, "its answer is not in %s, which the kubeconfig asks for", version);
    const char *token = json_text(answer, "status.token");
    bool has_certificate = *json_text(answer, "status.clientCertificateData");
    bool has_key = *json_text(answer, "status.clientKeyData");
    if (has_certificate != has_key)
        return err_set(err, "its answer has only one of a certificate and a key");
    if (!*token && !has_certificate)
        return err_set(err, "its answer has neither a token nor a certificate");
    if (!fits_in_header(token))
        return err_set(err, "its token is not one line of text");
    const json_t *expiry = json_at(answer, "status.expirationTimestamp");
    *expires = NEVER;
    if (expiry && !json_is_null(expiry) &&
        !time_parse(str_or(json_string_value(expiry), ""), expires))
        return err_set(err, "its expirationTimestamp is not an RFC 3339 time");
    return true;
}

json_t *credentials_exec(const KubeConfig *config, Millis *expires, Err *err)
{
    AUTO_BUF Buf text = {0};
    if (!run_plugin(config, &text, err)) {
        err_wrap(err, "credential plugin");
        return NULL;
    }
    /* kubectl takes YAML as well as JSON. The parser's words are dropped: they may name a key. */
    AUTO_JSON json_t *answer = yaml_read_one("answer", buf_text(&text), text.len, err);
    if (!check_answer(answer, json_text(config->exec, "apiVersion"), expires, err)) {
        err_wrap(err, "credential plugin %s", json_text(config->exec, "command"));
        return NULL;
    }
    return json_incref(json_at(answer, "status"));
}
