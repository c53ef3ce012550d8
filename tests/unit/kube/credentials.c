#include "sandbox.h"

#include "kube/credentials.h"

#include <fcntl.h>
#include <stdio.h>

#define V1 "client.authentication.k8s.io/v1"
#define ANSWER(status)                                                                             \
    "{\"apiVersion\":\"" V1 "\",\"kind\":\"ExecCredential\",\"status\":" status "}"
#define AUTO_CREDENTIALS CLEANUP(free_credentials)

static void free_credentials(Credentials **credentials)
{
    credentials_free(*credentials);
}

static Identity identity_of(Credentials *credentials)
{
    Identity identity;
    Err err;
    assert_ok(credentials_get(credentials, &identity, &err), err);
    return identity;
}

static void assert_token(Credentials *credentials, const char *token)
{
    AUTO_FREE char *line = xasprintf("Authorization: Bearer %s", token);
    assert_string_equal(identity_of(credentials).authorization, line);
}

static void assert_fails(Credentials *credentials, const char *part)
{
    Identity identity;
    Err err;
    assert_false(credentials_get(credentials, &identity, &err));
    assert_contains(err.text, part);
    assert_lacks(err.text, "hunter2");
}

static void make_key_pair(const char *name)
{
    shell("openssl req -x509 -newkey ed25519 -nodes -subj /CN=x -keyout %s.key -out %s.crt", name,
          name);
}

static void fixed_credentials_have_no_second_try(void **state)
{
    (void)state;
    KubeConfig config = {.username = "a", .password = "b"};
    AUTO_CREDENTIALS Credentials *credentials = credentials_new(&config);
    Identity identity = identity_of(credentials);
    assert_string_equal(identity.authorization, "Authorization: Basic YTpi");
    assert_null(identity.cert_pem);
    assert_false(credentials_refused(credentials, identity.serial));
}

static void a_replaced_token_is_read_and_a_bad_one_is_not(void **state)
{
    (void)state;
    KubeConfig config = {.token_file = "token"};
    AUTO_CREDENTIALS Credentials *credentials = credentials_new(&config);
    assert_fails(credentials, "No such file");
    put("token", "one\n");
    assert_token(credentials, "one");
    unsigned first = identity_of(credentials).serial;
    assert_false(credentials_refused(credentials, first));

    put("token", "two");
    assert_token(credentials, "two");
    assert_true(credentials_refused(credentials, first));
    unsigned second = identity_of(credentials).serial;
    put("token", "");
    assert_token(credentials, "two");
    put("token", "three\nX: y");
    assert_token(credentials, "two");
    unlink("token");
    assert_token(credentials, "two");
    put("token", "four");
    assert_true(credentials_refused(credentials, second));
    assert_token(credentials, "four");
}

static void a_certificate_changes_only_with_its_key(void **state)
{
    (void)state;
    make_key_pair("old");
    make_key_pair("new");
    KubeConfig config = {.cert_file = "old.crt", .key_file = "old.key"};
    AUTO_CREDENTIALS Credentials *credentials = credentials_new(&config);
    unsigned first = identity_of(credentials).serial;
    assert_int_equal(rename("new.crt", "old.crt"), 0);
    assert_int_equal(identity_of(credentials).serial, first);
    assert_int_equal(rename("new.key", "old.key"), 0);
    assert_int_not_equal(identity_of(credentials).serial, first);
    assert_contains(identity_of(credentials).cert_pem, shell("cat old.crt"));
}

/* The plugin counts its runs, keeps its request, and prints the file "answer". */
static KubeConfig plugin_config(void)
{
    const char *script = "echo run >> runs; echo \"$GREETING $KUBERNETES_EXEC_INFO\" > request; "
                         "sleep 0.05; cat answer";
    return (KubeConfig){.server = xstrdup("https://one.test"),
                        .exec = json_pack("{s:s, s:s, s:[s,s], s:[{s:s,s:s}]}", "apiVersion", V1,
                                          "command", "sh", "args", "-c", script, "env", "name",
                                          "GREETING", "value", "hello")};
}

#define WITH_PLUGIN                                                                                \
    CLEANUP(kube_config_free) KubeConfig config = plugin_config();                                 \
    AUTO_CREDENTIALS Credentials *credentials = credentials_new(&config)

static bool ask(void *context, size_t index, Err *err)
{
    (void)index;
    Identity identity;
    return credentials_get(context, &identity, err);
}

static void many_callers_share_one_run(void **state)
{
    (void)state;
    WITH_PLUGIN;
    Err err;
    assert_false(task_each(20, 20, ask, credentials, &err));
    assert_contains(err.text, "credential plugin: sh: cat: answer");
    assert_string_equal(shell("wc -l < runs"), "1");
    put("answer", ANSWER("{\"token\":\"one\"}"));
    assert_ok(task_each(20, 20, ask, credentials, &err), err);
    assert_token(credentials, "one");
    assert_string_equal(shell("wc -l < runs"), "2");
}

static void ask_and_forget(void *context)
{
    Err ignored;
    ask(context, 0, &ignored);
}

static void cancel_soon(void *context)
{
    task_sleep(10);
    task_cancel(context);
}

static void a_cancelled_caller_does_not_fail_the_next(void **state)
{
    (void)state;
    WITH_PLUGIN;
    put("answer", ANSWER("{\"token\":\"one\"}"));
    Task *first = task_start(ask_and_forget, credentials);
    task_sleep(0);
    Task *canceller = task_start(cancel_soon, first);
    assert_token(credentials, "one");
    task_join(canceller);
    task_join(first);
}

static void the_plugin_runs_again_on_expiry_or_refusal(void **state)
{
    (void)state;
    WITH_PLUGIN;
    put("answer", ANSWER("{\"token\":\"one\",\"expirationTimestamp\":\"2001-01-01T00:00:00Z\"}"));
    assert_token(credentials, "one");
    put("answer", ANSWER("{\"token\":\"two\",\"expirationTimestamp\":\"2999-01-01T00:00:00Z\"}"));
    unsigned second = identity_of(credentials).serial;
    put("answer", ANSWER("{\"token\":\"three\"}"));
    assert_token(credentials, "two");
    assert_true(credentials_refused(credentials, second));
    assert_token(credentials, "three");
    assert_true(credentials_refused(credentials, second));
    assert_token(credentials, "three");
    assert_string_equal(shell("wc -l < runs"), "3");
}

static void the_plugin_is_told_about_the_cluster_on_request(void **state)
{
    (void)state;
    WITH_PLUGIN;
    config.ca_pem = xstrdup("ca");
    config.exec_cluster_config = json_pack("{s:i}", "a", 1);
    put("answer", ANSWER("{\"token\":\"one\"}"));
    unsigned serial = identity_of(credentials).serial;
    assert_string_equal(shell("cat request"),
                        "hello {\"apiVersion\":\"" V1 "\",\"kind\":"
                        "\"ExecCredential\",\"spec\":{\"interactive\":false}}");
    json_object_set_new(config.exec, "provideClusterInfo", json_true());
    credentials_refused(credentials, serial);
    identity_of(credentials);
    assert_contains(shell("cat request"), "\"cluster\":{\"certificate-authority-data\":\"Y2E=\","
                                          "\"config\":{\"a\":1},\"server\":\"https://one.test\"}");
}

static void a_plugin_may_give_a_certificate(void **state)
{
    (void)state;
    WITH_PLUGIN;
    make_key_pair("user");
    json_t *status = json_pack("{s:s}", "clientKeyData", shell("cat user.key"));
    json_set_text(status, "clientCertificateData", shell("cat user.crt"));
    AUTO_JSON json_t *answer =
        json_pack("{s:s, s:s, s:o}", "apiVersion", V1, "kind", "ExecCredential", "status", status);
    AUTO_FREE char *text = json_to_text(answer);
    put("answer", text);
    Identity identity = identity_of(credentials);
    assert_null(identity.authorization);
    assert_string_equal(identity.key_pem, json_str(status, "clientKeyData"));
}

static void a_plugin_that_cannot_run_says_why(void **state)
{
    (void)state;
    WITH_PLUGIN;
    json_set_text(config.exec, "command", "no-such-login");
    json_set_text(config.exec, "installHint", "Ask the platform team.");
    assert_fails(credentials, "no-such-login is not installed\nAsk the platform team.");
    json_set_text(config.exec, "interactiveMode", "Always");
    assert_fails(credentials, "needs a terminal");
}

typedef struct {
    const char *name, *answer, *want;
} BadAnswer;

static BadAnswer bad_answers[] = {
    {"a bare token", "hunter2", "not an ExecCredential"},
    {"broken JSON", "{\"hunter2", "not an ExecCredential"},
    {"another version", "{\"kind\":\"ExecCredential\",\"apiVersion\":\"v0\"}", "not in " V1},
    {"no credential", ANSWER("{}"), "neither"},
    {"a key alone", ANSWER("{\"clientKeyData\":\"hunter2\"}"), "only one"},
    {"a damaged pair", ANSWER("{\"clientKeyData\":\"hunter2\",\"clientCertificateData\":\"x\"}"),
     "not a pair"},
    {"a newline in the token", ANSWER("{\"token\":\"hunter2\\nX: y\"}"), "one line"},
    {"a bad expiry", ANSWER("{\"token\":\"hunter2\",\"expirationTimestamp\":5}"), "RFC 3339"},
};

static void check_bad_answer(void **state)
{
    const BadAnswer *row = *state;
    WITH_PLUGIN;
    put("answer", row->answer);
    assert_fails(credentials, row->want);
}

static int all_tests(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(fixed_credentials_have_no_second_try),
        SANDBOXED(a_replaced_token_is_read_and_a_bad_one_is_not),
        SANDBOXED(a_certificate_changes_only_with_its_key),
        SANDBOXED(many_callers_share_one_run),
        SANDBOXED(a_cancelled_caller_does_not_fail_the_next),
        SANDBOXED(the_plugin_runs_again_on_expiry_or_refusal),
        SANDBOXED(the_plugin_is_told_about_the_cluster_on_request),
        SANDBOXED(a_plugin_may_give_a_certificate),
        SANDBOXED(a_plugin_that_cannot_run_says_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + RUN_TABLE(bad_answers, check_bad_answer);
}

int main(void)
{
    /* The same outcome from a terminal as in CI. */
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    return sandbox_run(all_tests);
}
