/* The pure parts of sources: the table of kinds, URLs, .gitmodules and OCI headers. */
#include "unit.h"

#include "source/git/submodules.h"
#include "source/git/url.h"
#include "source/kinds.h"
#include "source/oci/syntax.h"

typedef struct {
    const char *name, *first, *second;
    const char *want; /* NULL for a refusal */
} Case;

static void assert_text(const char *got, const char *want)
{
    assert_string_equal(str_or(got, "(none)"), str_or(want, "(none)"));
}

static Case submodules[] = {
    {"a sibling", "https://git.test/team/a.git", "../b.git", "https://git.test/team/b.git"},
    {"a final slash", "https://git.test/team/a/", "../../b", "https://git.test/b"},
    {"a child", "ssh://git.test:22/a", "./b", "ssh://git.test:22/a/b"},
    {"scp style", "git@git.test:team/a", "../b", "git@git.test:team/b"},
    {"scp style at the top", "git@git.test:team/a", "../../x/b", "git@git.test:x/b"},
    {"the host cannot be replaced", "https://git.test/a", "../../other.test/b", NULL},
    {"absolute", "https://git.test/a", "git://other.test/b", "git://other.test/b"},
};

static void check_submodule(void **state)
{
    const Case *row = *state;
    AUTO_FREE char *url = url_of_submodule(row->first, row->second);
    assert_text(url, row->want);
}

#define PATH_IN "submodule.a.b.path\nin|"

/* The settings for a submodule at "in", with | for NUL. */
static Case gitmodules[] = {
    {"a name with a dot", PATH_IN "submodule.a.b.url\n../b", .want = "https://git.test/b"},
    {"the last URL counts", PATH_IN "submodule.a.b.url\nx:1|submodule.a.b.url\nx:2", .want = "x:2"},
    {"left out", PATH_IN "submodule.a.b.update\nnone", .want = "left out"},
    {"a key without a value", PATH_IN "submodule.a.b.url", .want = NULL},
    {"another's URL", PATH_IN "submodule.a.url\nx:1", .want = NULL},
    {"a value is no key", "submodule.a.x\n.path\nin|submodule.a.x\n.url\nx:1", .want = NULL},
};

static void check_gitmodules(void **state)
{
    const Case *row = *state;
    AUTO_BUF Buf folders = {0}, settings = {0};
    buf_adds(&folders, "160000 commit 1234\tin");
    for (const char *c = row->first; *c; c++)
        buf_add(&settings, *c == '|' ? "" : c, 1);
    CLEANUP(submodules_free) Submodules found = {0};
    Err err;
    bool ok = submodules_read(&folders, &settings, "https://git.test/a", &found, &err);
    assert_text(!ok ? NULL : found.count ? found.items[0].url : "left out", row->want);
}

static Case origins[] = {
    {"the same origin", "https://git.test/a", "https://GIT.test:443/b", "home"},
    {"another port", "https://git.test/a", "https://git.test:8443/a", "foreign"},
    {"no TLS", "https://git.test/a", "http://git.test/a", "foreign"},
    {"the host as a user", "https://git.test/a", "https://git.test@other.test/a", "foreign"},
    {"ssh in both spellings", "git@git.test:a", "ssh://me@git.test:22/b", "home"},
    {"ssh at another port", "git@git.test:2222/a", "ssh://git@git.test:2222/a", "foreign"},
    {"git:// has no origin", "git://git.test/a", "git://git.test/b", "foreign"},
    {"a host in the path", "ssh://git.test/a", "ssh://git.test/@[other.test]/a", NULL},
    {"an encoded slash", "ssh://git.test/a", "ssh://other.test%2f@git.test/a", NULL},
    {"an @ in an scp path", "git@git.test:a", "other.test:a@git.test:b", NULL},
    {"a local path", "https://git.test/a", "file:///a", NULL},
};

static void check_origin(void **state)
{
    const Case *row = *state;
    AUTO_ADDRESS Address home = {0};
    AUTO_ADDRESS Address reached = {0};
    Err err;
    bool is_web = str_starts(row->first, "http");
    Remote remote = {.url = row->first, .token = is_web ? "secret" : NULL};
    assert_true(git_locate(&remote, &home, &err) && address_add_login(&home, &remote, &err));
    bool ok = git_locate_submodule(&home, row->second, &reached, &err);
    assert_text(!ok ? NULL : reached.foreign ? "foreign" : "home", row->want);
    assert_int_equal(str_eq(reached.password, "secret"), is_web && str_eq(row->want, "home"));
}

static Case prefixes[] = {
    {"equal", "oci://r.test/a", "oci://r.test/a/", "under"},
    {"below", "oci://r.test/a/b", "oci://r.test", "under"},
    {"a longer name", "oci://r.test/ab", "oci://r.test/a", NULL},
    {"a longer host", "https://r.test.other.test", "https://r.test", NULL},
    {"climbing out", "https://r.test/a/../b", "https://r.test/a", NULL},
};

static void check_prefix(void **state)
{
    const Case *row = *state;
    assert_text(url_is_under(row->first, row->second) ? "under" : NULL, row->want);
}

static Case challenges[] = {
    {"quoted", "Bearer realm=\"https://a/t\",service=\"s\"", "service", "s"},
    {"a comma inside", "Bearer scope=\"r:a:pull,push\", realm=x", "scope", "r:a:pull,push"},
    {"bare, in any case", "Bearer Realm=x, a=b", "realm", "x"},
    {"a name inside a value", "Bearer a=\"\\\",realm=x\"", "realm", NULL},
};

static void check_challenge(void **state)
{
    const Case *row = *state;
    AUTO_FREE char *value = oci_challenge_parameter(row->first, row->second);
    assert_text(value, row->want);
}

static Case token_requests[] = {
    {"no scope", "https://a/t", "Bearer service=\"a b\"", "https://a/t?service=a%20b"},
    {"each scope apart", "https://a/t?x", "Bearer scope=\"a b\"", "https://a/t?x&scope=a&scope=b"},
};

static void check_token_request(void **state)
{
    const Case *row = *state;
    AUTO_FREE char *url = oci_token_url(row->first, row->second);
    assert_text(url, row->want);
}

static Case registries[] = {
    {"a port and a path", "oci://r.test:5000/a/", .want = "https://r.test:5000/v2/a"},
    {"Docker Hub", "oci://docker.io/team", .want = "https://registry-1.docker.io/v2/team"},
    {"no host", "oci:///a", .want = NULL},
};

static void check_registry(void **state)
{
    const Case *row = *state;
    AUTO_ADDRESS Address address = {0};
    Err err;
    source_kind_named("ociRegistry")->locate(&(Remote){.url = row->first}, &address, &err);
    assert_text(address.url, row->want);
}

static Case tags[] = {
    {"a build", "v1.2.3-rc.1_a.b", .want = "v1.2.3-rc.1+a.b"},
    {"no tag", "-1.2.3", .want = NULL},
};

static void check_tag(void **state)
{
    const Case *row = *state;
    AUTO_FREE char *version = oci_version_of_tag(row->first);
    assert_text(version, row->want);
}

static Case links[] = {
    {"one", "</v2/a?last=b>; rel=\"next\"", .want = "/v2/a?last=b"},
    {"the second", "<a>; rel=prev, <b>;rel=next", .want = "b"},
    {"none is next", "<a>; rel=\"first\"", .want = NULL},
};

static void check_link(void **state)
{
    const Case *row = *state;
    AUTO_FREE char *link = oci_next_link(row->first);
    assert_text(link, row->want);
}

static Case servers[] = {
    {"an index", "helmRegistry", "https://r.test", "helmRegistry"},
    {"charts in a registry", "helmRegistry", "oci://r.test", "ociRegistry"},
    {"Git takes no other kind's URL", "gitRepository", "oci://r.test", "gitRepository"},
    {"nor does a registry", "ociRegistry", "https://r.test", "ociRegistry"},
};

static void check_server(void **state)
{
    const Case *row = *state;
    assert_text(source_kind_serving(source_kind_named(row->first), row->second)->type, row->want);
}

int main(void)
{
    return RUN_TABLE(submodules, check_submodule) + RUN_TABLE(gitmodules, check_gitmodules) +
               RUN_TABLE(origins, check_origin) + RUN_TABLE(prefixes, check_prefix) +
               RUN_TABLE(challenges, check_challenge) +
               RUN_TABLE(token_requests, check_token_request) +
               RUN_TABLE(registries, check_registry) + RUN_TABLE(tags, check_tag) +
               RUN_TABLE(links, check_link) + RUN_TABLE(servers, check_server) >
           0;
}
