#include "sandbox.h"

#include "kube/config.h"

#define PEM "-----BEGIN X-----"
#define PEM_BASE64 "LS0tLS1CRUdJTiBYLS0tLS0="
#define SERVER "server: 'https://one.test'"
#define EXEC_V1 "apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never"

static int fresh_environment(void **state)
{
    static const char *const variables[] = {"KUBECONFIG", "KUBERNETES_SERVICE_HOST",
                                            "KUBERNETES_SERVICE_PORT", "POD_NAMESPACE"};
    for (size_t i = 0; i < COUNT(variables); i++)
        unsetenv(variables[i]);
    setenv("HOME", ".", 1);
    setenv("CONVOY_SERVICE_ACCOUNT_DIR", "account", 1);
    return sandbox_setup(state);
}

static void put_config(const char *path, const char *cluster, const char *user)
{
    AUTO_FREE char *text = xasprintf("current-context: main\n"
                                     "contexts: [{name: main, context: {cluster: c, user: u}}]\n"
                                     "clusters: [{name: c, cluster: {%s}}]\n"
                                     "users: [{name: u, user: {%s}}]\n",
                                     cluster, user);
    put(path, text);
}

/* What was loaded as "field=value " pairs, with the current folder as $PWD; or the error. */
static const char *loaded(const KubeFlags *flags)
{
    static Buf text;
    buf_free(&text);
    KubeConfig config;
    Err err;
    if (!kube_config_load(flags, &config, &err)) {
        assert_int_equal(err.kind, ERR_INPUT);
        assert_lacks(err.text, "hunter2");
        buf_addf(&text, "error: %s", err.text);
        return buf_text(&text);
    }
    const char *fields[][2] = {
        {"server", config.server},
        {"namespace", str_eq(config.namespace, "default") ? NULL : config.namespace},
        {"ca", config.ca_pem},
        {"name", config.tls_server_name},
        {"proxy", config.proxy_url},
        {"insecure", config.insecure ? "yes" : NULL},
        {"cert", config.cert_pem},
        {"cert_file", config.cert_file},
        {"key_file", config.key_file},
        {"token", config.token},
        {"token_file", config.token_file},
        {"username", config.username},
        {"password", config.password},
        {"exec", json_str(config.exec, "command")},
        {"audience", json_str(config.exec_cluster_config, "audience")},
    };
    AUTO_FREE char *here = getcwd(NULL, 0);
    for (size_t i = 0; i < COUNT(fields); i++) {
        const char *value = fields[i][1];
        if (str_starts(value, here))
            buf_addf(&text, "%s=$PWD%s ", fields[i][0], value + strlen(here));
        else if (value)
            buf_addf(&text, "%s=%s ", fields[i][0], value);
    }
    if (config.request_timeout)
        buf_addf(&text, "timeout=%s ", duration_text(config.request_timeout).text);
    for (size_t i = 0; i < config.impersonation.count; i++)
        buf_addf(&text, "[%s] ", config.impersonation.items[i]);
    kube_config_free(&config);
    return str_trim(text.data);
}

typedef struct {
    const char *name, *cluster, *user, *want;
    KubeFlags flags;
} Case;

#define ONE "server=https://one.test"

static Case accepted[] = {
    {.name = "a final slash goes, a path stays",
     "server: 'https://one.test/k8s/c-1/?x'",
     "",
     ONE "/k8s/c-1"},
    {.name = "no credentials without TLS",
     "server: 'one.test:80'",
     "token: t, as: eve",
     "server=http://one.test:80 [Impersonate-User: eve]"},
    {.name = "paths are relative to their file",
     SERVER ", certificate-authority: pem",
     "client-certificate: pem, client-key: pem, tokenFile: token",
     ONE " ca=" PEM " cert=" PEM " cert_file=$PWD/dir/pem key_file=$PWD/dir/pem "
         "token_file=$PWD/dir/token"},
    {.name = "data fields",
     SERVER ", certificate-authority-data: " PEM_BASE64,
     "client-certificate-data: " PEM_BASE64 ", client-key-data: " PEM_BASE64,
     ONE " ca=" PEM " cert=" PEM},
    {.name = "proxy and server name",
     SERVER ", proxy-url: 'socks5://p.test:1', tls-server-name: api",
     "",
     ONE " name=api proxy=socks5://p.test:1"},
    {.name = "a token's final newline goes", SERVER, "token: \"t\\n\"", ONE " token=t"},
    {.name = "a password", SERVER, "username: a, password: b", ONE " username=a password=b"},
    {.name = "impersonation",
     SERVER,
     "as: eve, as-uid: '7', as-groups: [a, b], as-user-extra: {x/y: [z]}",
     ONE " [Impersonate-User: eve] [Impersonate-Uid: 7] [Impersonate-Group: a] "
         "[Impersonate-Group: b] [Impersonate-Extra-x%2Fy: z]"},
    {.name = "a stored id-token serves",
     SERVER,
     "auth-provider: {name: oidc, config: {id-token: jwt}}",
     ONE " token=jwt"},
    {.name = "a bare command is left for PATH",
     SERVER,
     "exec: {command: login, " EXEC_V1 "}",
     ONE " exec=login"},
    {.name = "a command with a slash is relative to its file",
     SERVER ", extensions: [{name: client.authentication.k8s.io/exec, extension: {audience: a}}]",
     "exec: {command: bin/login, apiVersion: client.authentication.k8s.io/v1beta1, env: null}",
     ONE " exec=$PWD/dir/bin/login audience=a"},
    {.name = "--token stands in for a plugin",
     SERVER,
     "exec: {command: login, " EXEC_V1 "}",
     ONE " token=t",
     .flags = {.token = "t"}},
    {.name = "--token beats a token file",
     SERVER,
     "tokenFile: token",
     ONE " token=t",
     .flags = {.token = "t"}},
    {.name = "--server drops the stored server name",
     SERVER ", tls-server-name: api",
     "token: t",
     "server=https://two.test token=t",
     .flags = {.server = "https://two.test"}},
    {.name = "--insecure-skip-tls-verify drops the CA",
     SERVER ", certificate-authority: pem",
     "",
     ONE " insecure=yes",
     .flags = {.insecure_skip_tls_verify = true}},
    {.name = "--certificate-authority turns checks on",
     SERVER ", insecure-skip-tls-verify: true",
     "",
     ONE " ca=" PEM,
     .flags = {.certificate_authority = "dir/pem"}},
    {.name = "certificate flags beat data",
     SERVER,
     "client-certificate-data: AAAA, client-key-data: AAAA",
     ONE " cert=" PEM " cert_file=dir/pem key_file=dir/pem",
     .flags = {.client_certificate = "dir/pem", .client_key = "dir/pem"}},
    {.name = "--as-group replaces the stored groups",
     SERVER,
     "as: eve, as-groups: [a]",
     ONE " [Impersonate-User: bob] [Impersonate-Group: b]",
     .flags = {.as = "bob", .as_groups = {(char *[]){"b", NULL}, 1}}},
    {.name = "a bare timeout is seconds",
     SERVER,
     "",
     ONE " namespace=web timeout=1m30s",
     .flags = {.request_timeout = "90", .namespace = "web"}},
};

static Case refused[] = {
    {.name = "no server", "tls-server-name: x", "", "dir/config: cluster \"c\": server is missing"},
    {.name = "another protocol", "server: 'ftp://one.test'", "", "http or https"},
    {.name = "a password in the server", "server: 'https://a:hunter2@one.test'", "", "must not"},
    {.name = "a newline in the server", "server: \"https://one.test/\\nX: y\"", "", "valid URL"},
    {.name = "a bad proxy", SERVER ", proxy-url: 'ftp://a:hunter2@p.test'", "", "proxy-url"},
    {.name = "a missing CA", SERVER ", certificate-authority: gone", "", "dir/gone: No such"},
    {.name = "a CA twice",
     SERVER ", certificate-authority: pem, certificate-authority-data: AAAA",
     "",
     "not both"},
    {.name = "a CA and no checks",
     SERVER ", certificate-authority: pem, insecure-skip-tls-verify: true",
     "",
     "not both"},
    {.name = "a quoted boolean", SERVER ", insecure-skip-tls-verify: 'no'", "", "true or false"},
    {.name = "bad base64",
     SERVER,
     "client-certificate: pem, client-key-data: hunter2",
     "user \"u\": client-key-data is not base64"},
    {.name = "no key", SERVER, "client-certificate: pem", "needs client-key"},
    {.name = "a missing token file", SERVER, "tokenFile: gone", "tokenFile"},
    {.name = "a newline in a token", SERVER, "token: \"hunter2\\r\\nX: y\"", "one line"},
    {.name = "a newline in a group", SERVER, "as: a, as-groups: [\"b\\nX: y\"]", "as-groups"},
    {.name = "a newline in --as", SERVER, "", "one line", .flags = {.as = "a\nX: y"}},
    {.name = "a blank --as", SERVER, "", "one line", .flags = {.as = " "}},
    {.name = "groups without a user", SERVER, "as-groups: [a]", "need a user"},
    {.name = "a token and a password", SERVER, "token: hunter2, username: a", "not both"},
    {.name = "an auth-provider", SERVER, "auth-provider: {name: gcp}", "\"gcp\" is not supp"},
    {.name = "an old plugin", SERVER, "exec: {command: x, apiVersion: v1alpha1}", "apiVersion"},
    {.name = "v1 without a mode",
     SERVER,
     "exec: {command: x, apiVersion: client.authentication.k8s.io/v1}",
     "interactiveMode"},
    {.name = "an unknown context", SERVER, "", "no context \"x\"", .flags = {.context = "x"}},
    {.name = "an unknown cluster", SERVER, "", "no cluster \"x\"", .flags = {.cluster = "x"}},
    {.name = "an unknown user", SERVER, "", "no user \"x\"", .flags = {.user = "x"}},
    {.name = "a bad timeout",
     SERVER,
     "",
     "--request-timeout",
     .flags = {.request_timeout = "soon"}},
};

static const char *load_case(const Case *row)
{
    assert_int_equal(fresh_environment(NULL), 0);
    put("dir/pem", PEM);
    put("dir/token", "t");
    put_config("dir/config", row->cluster, row->user);
    KubeFlags flags = row->flags;
    flags.kubeconfig = "dir/config";
    return loaded(&flags);
}

static void check_accepted(void **state)
{
    const Case *row = *state;
    assert_string_equal(load_case(row), row->want);
}

static void check_refused(void **state)
{
    const Case *row = *state;
    const char *outcome = load_case(row);
    assert_contains(outcome, "error: ");
    assert_contains(outcome, row->want);
}

static const KubeFlags no_flags;

static void the_flag_beats_the_variable_beats_home(void **state)
{
    (void)state;
    put_config(".kube/config", "server: https://home.test", "");
    put_config("variable", "server: https://variable.test", "");
    put_config("flag", "server: https://flag.test", "");
    assert_string_equal(loaded(&no_flags), "server=https://home.test");
    setenv("KUBECONFIG", "variable", 1);
    assert_string_equal(loaded(&no_flags), "server=https://variable.test");
    assert_string_equal(loaded(&(KubeFlags){.kubeconfig = "flag"}), "server=https://flag.test");
    assert_contains(loaded(&(KubeFlags){.kubeconfig = "gone"}), "gone: No such file");
}

static void the_first_file_to_define_a_name_wins_it_whole(void **state)
{
    (void)state;
    put("empty", "");
    put("first", "clusters: [{name: c, cluster: {server: 'https://first.test'}}]");
    put_config("sub/second", "server: https://second.test, tls-server-name: x", "tokenFile: t");
    put("sub/t", "t");
    put("third", "current-context: other");
    setenv("KUBECONFIG", "gone::empty:first:sub/second:third:first", 1);
    assert_string_equal(loaded(&no_flags), "server=https://first.test token_file=$PWD/sub/t");
    assert_string_equal(shell("KUBECONFIG=%s kubectl config view --minify -o "
                              "'jsonpath={.clusters[0].cluster}'",
                              getenv("KUBECONFIG")),
                        "{\"server\":\"https://first.test\"}");
}

static void broken_files_are_named(void **state)
{
    (void)state;
    put(".kube/config", "users:\n- name: u\n  user: {token: hunter2\n");
    assert_contains(loaded(&no_flags), "error: ./.kube/config:");
    put(".kube/config", "users: [{name: u}, {name: u}]");
    assert_contains(loaded(&no_flags), "user \"u\" is defined twice");
    put(".kube/config", "kind: Deployment");
    assert_contains(loaded(&no_flags), "not a kubeconfig");
}

static void there_is_no_default_server(void **state)
{
    (void)state;
    assert_contains(loaded(&no_flags), "no cluster is configured");
    assert_string_equal(loaded(&(KubeFlags){.server = "https://one.test", .token = "t"}),
                        ONE " token=t");
}

static void enter_pod(const char *host)
{
    setenv("KUBERNETES_SERVICE_HOST", host, 1);
    setenv("KUBERNETES_SERVICE_PORT", "443", 1);
    put("account/token", "t");
    put("account/ca.crt", PEM);
    put("account/namespace", "ops\n");
}

static void a_pod_uses_its_account(void **state)
{
    (void)state;
    enter_pod("fd00::1");
    assert_string_equal(loaded(&no_flags), "server=https://[fd00::1]:443 namespace=ops ca=" PEM
                                           " token_file=account/token");
    setenv("POD_NAMESPACE", "web", 1);
    assert_contains(loaded(&no_flags), "namespace=web");
    assert_contains(loaded(&(KubeFlags){.as = "eve"}), "[Impersonate-User: eve]");
    unlink("account/token");
    assert_contains(loaded(&no_flags), "no token at account/token");
}

static void a_pods_token_goes_to_no_other_server(void **state)
{
    (void)state;
    enter_pod("cluster.test");
    assert_string_equal(loaded(&(KubeFlags){.server = "https://one.test"}), ONE " namespace=ops");
    put(".kube/config", "{current-context: a, contexts: [{name: a, context: {cluster: typo}}]}");
    assert_contains(loaded(&no_flags), "no cluster \"typo\"");
}

static int all_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_flag_beats_the_variable_beats_home, fresh_environment),
        cmocka_unit_test_setup(the_first_file_to_define_a_name_wins_it_whole, fresh_environment),
        cmocka_unit_test_setup(broken_files_are_named, fresh_environment),
        cmocka_unit_test_setup(there_is_no_default_server, fresh_environment),
        cmocka_unit_test_setup(a_pod_uses_its_account, fresh_environment),
        cmocka_unit_test_setup(a_pods_token_goes_to_no_other_server, fresh_environment),
    };
    return RUN_TABLE(accepted, check_accepted) + RUN_TABLE(refused, check_refused) +
           cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
    return sandbox_run(all_tests);
}
