/* kube_config_parse, inside a Pod whose own account must never be used. */
#include "sandbox.h"

#include "kube/config.h"

#define PLACE "Secret shops/berlin"
#define SERVER "server: 'https://one.test'"
#define PEM_BASE64 "LS0tLS1CRUdJTiBYLS0tLS0="
#define EXEC "exec: {command: login, apiVersion: client.authentication.k8s.io/v1beta1}"
#define CONTEXT "current-context: main\ncontexts: [{name: main, context: {cluster: c, user: u}}]\n"
#define CONFIG(cluster, user)                                                                      \
    CONTEXT "clusters: [{name: c, cluster: {" cluster "}}]\n"                                      \
            "users: [{name: u, user: {" user "}}, {name: unused, user: {" EXEC "}}]\n"

/* HERE in text stands for the test's folder, which holds the files pem and token. */
typedef struct {
    const char *name, *text, *want, *server;
    bool trusted;
} Case;

static Case accepted[] = {
    {"a token", CONFIG(SERVER, "token: t"), .want = "https://one.test default token=t"},
    {"no credentials", CONFIG(SERVER, ""), .want = "https://one.test default"},
    {"certificates as data",
     CONFIG(SERVER ", certificate-authority-data: " PEM_BASE64,
            "client-certificate-data: " PEM_BASE64 ", client-key-data: " PEM_BASE64),
     .want = "https://one.test default ca=-----BEGIN X----- key=-----BEGIN X-----"},
    {"another address", CONFIG(SERVER, "token: t"), "https://two.test default token=t",
     .server = "https://two.test/"},
    {"the context's namespace",
     "{current-context: a, contexts: [{name: a, context: {namespace: web}}]}",
     "https://two.test web", .server = "https://two.test"},
    {"a trusted plugin", CONFIG(SERVER, EXEC), "https://one.test default exec=login",
     .trusted = true},
    {"a trusted file", CONFIG(SERVER ", certificate-authority: HERE/pem", ""),
     "https://one.test default ca=-----BEGIN Y-----", .trusted = true},
};

static Case refused[] = {
    {"a plugin", CONFIG(SERVER, EXEC), .want = "user \"u\": exec is not allowed"},
    {"a plugin behind a token", CONFIG(SERVER, "token: hunter2, " EXEC),
     .want = "exec is not allowed"},
    {"a token file", CONFIG(SERVER, "tokenFile: HERE/token"), .want = "tokenFile is not allowed"},
    {"a certificate file", CONFIG(SERVER, "client-certificate: HERE/pem"),
     .want = "client-certificate is not allowed"},
    {"a key file", CONFIG(SERVER, "client-certificate-data: " PEM_BASE64 ", client-key: HERE/pem"),
     .want = "client-key is not allowed"},
    {"an authority file", CONFIG(SERVER ", certificate-authority: HERE/pem", ""),
     .want = "cluster \"c\": certificate-authority is not allowed"},
    {"a path is not relative to the current folder", CONFIG(SERVER, "tokenFile: token"),
     "tokenFile: /token", .trusted = true},
    {"nothing", "", "current-context is missing", .trusted = true},
    {"no such context", "current-context: a", .want = "no context \"a\""},
    {"no such cluster", CONTEXT, .want = "no cluster \"c\""},
    {"no such user", CONTEXT "clusters: [{name: c, cluster: {" SERVER "}}]",
     .want = "no user \"u\""},
    {"no cluster at all", "{current-context: a, contexts: [{name: a}]}", "server is missing",
     .trusted = true},
    {"a bad address", CONFIG(SERVER, ""), "http or https", .server = "ftp://two.test"},
    {"only a token", "hunter2", .want = "not a kubeconfig"},
    {"bad YAML", "token: [hunter2", .want = PLACE ":"},
};

static void enter_pod(void)
{
    assert_int_equal(sandbox_setup(NULL), 0);
    put("pem", "-----BEGIN Y-----");
    put("token", "hunter2");
    put("config", CONFIG("server: 'https://environment.test'", "token: hunter2"));
    setenv("KUBECONFIG", "config", 1);
    setenv("CONVOY_SERVICE_ACCOUNT_DIR", ".", 1);
    setenv("KUBERNETES_SERVICE_HOST", "pod.test", 1);
    setenv("KUBERNETES_SERVICE_PORT", "443", 1);
    setenv("POD_NAMESPACE", "controller", 1);
}

static bool parse(const Case *row, KubeConfig *config, Err *err)
{
    enter_pod();
    const char *mark = strstr(row->text, "HERE");
    AUTO_FREE char *here = getcwd(NULL, 0);
    AUTO_FREE char *text =
        mark ? xasprintf("%.*s%s%s", (int)(mark - row->text), row->text, here, mark + 4) : NULL;
    return kube_config_parse(PLACE, str_or(text, row->text), row->server, row->trusted, config,
                             err);
}

static void check_accepted(void **state)
{
    const Case *row = *state;
    CLEANUP(kube_config_free) KubeConfig config = {0};
    Err err;
    assert_ok(parse(row, &config, &err), err);
    const char *fields[][2] = {{"ca", config.ca_pem},
                               {"key", config.key_pem},
                               {"token", config.token},
                               {"token_file", config.token_file},
                               {"exec", json_str(config.exec, "command")}};
    AUTO_BUF Buf got = {0};
    buf_addf(&got, "%s %s", config.server, config.namespace);
    for (size_t i = 0; i < COUNT(fields); i++)
        if (fields[i][1])
            buf_addf(&got, " %s=%s", fields[i][0], fields[i][1]);
    assert_string_equal(buf_text(&got), row->want);
}

static void check_refused(void **state)
{
    const Case *row = *state;
    KubeConfig config;
    Err err;
    assert_false(parse(row, &config, &err));
    assert_int_equal(err.kind, ERR_INPUT);
    assert_true(str_starts(err.text, PLACE));
    assert_contains(err.text, row->want);
    assert_lacks(err.text, "hunter2");
}

static int all_tests(void)
{
    return RUN_TABLE(accepted, check_accepted) + RUN_TABLE(refused, check_refused);
}

int main(void)
{
    return sandbox_run(all_tests);
}
