#include "nodes/cycle/probe.h"
#include "nodes/cycle/slack.h"
#include "nodes/yaml.h"

static const struct EndpointCase {
    const char *name, *template, *ip, *url;
} endpoints[] = {
    {"IPv4", "http://{{ .NodeIP }}:80/a", "127.0.0.2", "http://127.0.0.2:80/a"},
    {"IPv6 gets brackets", "https://{{.NodeIP}}:80/", "::1", "https://[::1]:80/"},
    {"but not twice", "https://[{{- .NodeIP -}}]/", "::1", "https://[::1]/"},
    {"nor in a query", "http://localhost/?ip={{ .NodeIP }}", "::1", "http://localhost/?ip=::1"},
    {"no address is needed", "http://localhost/", NULL, "http://localhost/"},
    {"no address", "http://{{ .NodeIP }}/", NULL, NULL},
    {"a node cannot choose the URL", "http://{{ .NodeIP }}/", "localhost/admin?", NULL},
    {"another field", "http://{{ .Name }}/", "::1", NULL},
    {"unclosed", "http://{{ .NodeIP", "::1", NULL},
    {"another scheme", "file:///etc/hostname", "::1", NULL},
};

static void check_url(void **state)
{
    const struct EndpointCase *row = *state;
    Err err;
    AUTO_FREE char *url = check_endpoint(row->template, row->ip, &err);
    assert_string_equal(str_or(url, ""), str_or(row->url, ""));
}

#define GOOD "endpoint: 'http://localhost', waitPeriod: 1m"
#define HEALTH(more) "{healthChecks: [{" GOOD "}, {" GOOD ", " more "}]}"

static const struct SpecCase {
    const char *name, *spec, *error;
} specs[] = {
    {"valid", HEALTH("regexMatch: '^ok$', validStatusCodes: [204], tls: {}"), NULL},
    {"a pattern", HEALTH("regexMatch: '('"), "healthChecks[1].regexMatch: not a regular"},
    {"a back reference", HEALTH("regexMatch: '(a)\\1'"), "no back references"},
    {"a code", HEALTH("validStatusCodes: [200, 7]"), "validStatusCodes[1]"},
    {"an unset variable", HEALTH("tls: {rootCA: CONVOY_UNSET}"),
     "no environment variable CONVOY_UNSET"},
    {"PEM in place of a name", HEALTH("tls: {key: 'BEGIN KEY'}"), "tls.key: must be the name"},
    {"no PEM", HEALTH("tls: {rootCA: CONVOY_JUNK}"), "tls.rootCA: its variable holds no PEM"},
    {"a certificate alone", HEALTH("tls: {crt: CONVOY_JUNK}"), "with both crt and key"},
    {"a trigger's own check",
     "{preTerminationChecks: [{triggerEndpoint: 'http://localhost', healthCheck: {}}]}",
     "preTerminationChecks[0].healthCheck.endpoint"},
};

static void check_spec(void **state)
{
    const struct SpecCase *row = *state;
    AUTO_JSON json_t *spec = from_yaml(row->spec);
    Err err = {0};
    assert_int_equal(checks_validate(spec, &err), row->error == NULL);
    if (row->error) {
        assert_contains(err.text, row->error);
        assert_int_equal(err.kind, ERR_INPUT);
    }
}

static void slack_text_stays_text_and_fits(void **state)
{
    (void)state;
    AUTO_BUF Buf message = {0};
    buf_adds(&message, "``` <!channel> &");
    while (message.len < 5000)
        buf_adds(&message, "é");
    AUTO_JSON json_t *request =
        json_pack("{s{ssss}}", "status", "phase", "Failed", "message", message.data);
    AUTO_JSON json_t *summary = slack_summary(request, "");
    const json_t *blocks = json_at(json_array_get(json_at(summary, "attachments"), 0), "blocks");
    const char *text = json_text(json_array_get(blocks, 1), "text.text");
    assert_true(str_starts(text, "```''' &lt;!channel&gt; &amp;é"));
    assert_true(str_ends(text, "é...```"));
    assert_in_range(strlen(text), 1000, 2000);
}

int main(void)
{
    setenv("CONVOY_JUNK", "junk", 1);
    const struct CMUnitTest tests[] = {cmocka_unit_test(slack_text_stays_text_and_fits)};
    return RUN_TABLE(endpoints, check_url) + RUN_TABLE(specs, check_spec) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
