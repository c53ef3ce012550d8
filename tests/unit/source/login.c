#include "unit.h"

#include "source/login/docker_config.h"
#include "source/login/github_app.h"

#define AUTHS(entries) "{\"auths\": {" entries "}}"
#define ENTRY(name, user) "\"" name "\": {\"username\": \"" user "\", \"password\": \"p\"}"

typedef struct {
    const char *name, *url, *config;
    const char *want; /* "user:password", a token, "" for no login, or "!" and the error */
} Case;

static Case cases[] = {
    {"auth wins, and a password may hold a colon", "oci://a.test/x",
     AUTHS("\"a.test\": {\"auth\": \"dTpwOnEK\", \"username\": \"other\"}"), "u:p:q"},
    {"a URL as the name", "oci://A.test", AUTHS(ENTRY("https://a.test:443/v2/", "u")), "u:p"},
    {"Docker Hub's names", "oci://registry-1.docker.io/x",
     AUTHS(ENTRY("https://index.docker.io/v1/", "u")), "u:p"},
    {"the longest path", "oci://a.test/team/charts",
     AUTHS(
         ENTRY("a.test", "host") "," ENTRY("a.test/team", "team") "," ENTRY("a.test/team/ch", "x")),
     "team:p"},
    {"a star is one label", "oci://eu.a.test",
     AUTHS(ENTRY("*.test", "x") "," ENTRY("*.a.test", "u")), "u:p"},
    {"a name wins over a star", "oci://a.test",
     AUTHS(ENTRY("*.test", "x") "," ENTRY("a.test", "u")), "u:p"},
    {"another host", "oci://a.test.example", AUTHS(ENTRY("a.test", "u")), ""},
    {"another port", "oci://a.test:5000", AUTHS(ENTRY("a.test", "u") "," ENTRY("a.*", "u")), ""},
    {"a host in the URL's user", "https://a.test@b.test/", AUTHS(ENTRY("a.test", "u")), ""},
    {"a star does not reach into a query", "https://b?.a.test", AUTHS(ENTRY("*.a.test", "u")), ""},
    {"a bearer token", "oci://a.test", AUTHS("\"a.test\": {\"registrytoken\": \"t\"}"), "t"},
    {"a credential helper", "oci://a.test", AUTHS("\"a.test\": {}"),
     "!the entry for a.test: it has no password; credential helpers are not run"},
    {"bad base64", "oci://a.test", AUTHS("\"a.test\": {\"auth\": \"u:p\"}"),
     "!the entry for a.test: auth is not base64"},
    {"no JSON", "oci://a.test", "{\n\"auths\": secret}", "!line 2: not JSON"},
    {"no auths", "oci://a.test", "{}", "!it has no mapping named auths"},
};

static void check(void **state)
{
    const Case *row = *state;
    AUTO_REMOTE Remote *remote = remote_copy(&(Remote){.url = row->url});
    Err err;
    AUTO_FREE char *got =
        !docker_config_apply(row->config, remote, &err) ? xasprintf("!%s", err.text)
        : remote->password ? xasprintf("%s:%s", remote->username, remote->password)
                           : xstrdup(str_or(remote->token, ""));
    assert_string_equal(got, row->want);
}

static void an_app_signs_in_where_its_repository_is(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"https://GitHub.com/a/b.git", "https://api.github.com"},
        {"https://github.com.test/a/b", "https://github.com.test:443/api/v3"}};
    for (size_t i = 0; i < COUNT(rows); i++) {
        AUTO_ADDRESS Address address = {0};
        assert_true(address_parse_web(rows[i][0], &address, &(Err){0}));
        AUTO_FREE char *api = github_api_of(&address);
        assert_string_equal(api, rows[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_app_signs_in_where_its_repository_is)};
    return RUN_TABLE(cases, check) + cmocka_run_group_tests(tests, NULL, NULL);
}
