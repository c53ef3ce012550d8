#include "unit.h"

#include "base/codec.h"
#include "web/dashboard/access.h"
#include "web/dashboard/person.h"

typedef struct {
    const char *name, *claims, *want;
    ClaimRules rules;
} Case;

#define USUAL                                                                                      \
    {                                                                                              \
        .username_claim = "email", .groups_claim = "groups"                                        \
    }
#define IN_GROUP(group) "{'email': 'a@b', 'groups': ['x', " group "]}"

static const Case cases[] = {
    {"a user and groups", IN_GROUP("'cn=y,ou=z~~~?\?\?>>>'"), "a@b|x|cn=y,ou=z~~~?\?\?>>>", USUAL},
    {"one group", "{'email': 'a@b', 'groups': 'x'}", "a@b|x", USUAL},
    {"none", "{'email': 'a@b', 'email_verified': true, 'groups': null}", "a@b", USUAL},
    {"prefixes",
     "{'sub': 'system:a', 'urn.roles': ['x']}",
     "u:system:a|g:x",
     {"sub", "u:", "urn.roles", "g:"}},
    {"no name", "{'sub': 'a'}", "403", USUAL},
    {"an empty one", "{'email': ''}", "403", {"email", "u:", "groups", NULL}},
    {"an address that anyone may claim", "{'email': 'a@b', 'email_verified': false}", "403", USUAL},
    {"a reserved user", "{'email': 'system:admin'}", "403", USUAL},
    {"a reserved group", IN_GROUP("'system:masters'"), "403", USUAL},
    {"the same after a space", IN_GROUP("' system:masters'"), "403", USUAL},
    {"the same by its prefix", "{'sub': 'tem:a'}", "403", {"sub", "sys", "groups", NULL}},
    {"a second header", IN_GROUP("'y\\r\\nImpersonate-Group: z'"), "403", USUAL},
    {"a group that is no text", IN_GROUP("7"), "403", USUAL},
    {"no claims", "[]", "401", USUAL},
};

static void check(void **state)
{
    const Case *row = *state;
    AUTO_FREE char *claims = xstrdup(row->claims);
    for (char *quote; (quote = strchr(claims, '\''));)
        *quote = '"';
    AUTO_BUF Buf payload = {0}, got = {0};
    base64_encode(claims, strlen(claims), &payload);
    for (char *sign; (sign = strpbrk(payload.data, "+/"));)
        *sign = *sign == '+' ? '-' : '_';
    AUTO_FREE char *header =
        xasprintf("Bearer e30.%.*s.x", (int)strcspn(payload.data, "="), payload.data);
    CLEANUP(person_free) Person person = {0};
    Err err;
    bool ok = person_read(header, &row->rules, &person, &err);
    if (ok)
        buf_adds(&got, person.name);
    else
        buf_addf(&got, "%d", err.status);
    for (size_t i = 0; ok && i < person.groups.count; i++)
        buf_addf(&got, "|%s", person.groups.items[i]);
    assert_string_equal(buf_text(&got), row->want);
}

typedef struct {
    const char *name;
    SiteHeaders headers;
    bool is_own;
} Site;

static const Site sites[] = {
    {"a page", {"a", "https://a", "same-origin", "1"}, true},
    {"a page behind a proxy that rewrites Host", {"b", "https://a", "same-origin", "1"}, true},
    {"a page without TLS", {"a:80", "http://a:80", NULL, "1"}, true},
    {"a form or a link", {"a", NULL, "same-origin", NULL}, false},
    {"a neighbour", {"a", "https://b.a", "same-site", "1"}, false},
    {"another port", {"a", "http://a:81", NULL, "1"}, false},
    {"a sandbox", {"a", "null", NULL, "1"}, false},
};

static void check_site(void **state)
{
    const Site *row = *state;
    assert_int_equal(dashboard_request_is_own(&row->headers), row->is_own);
}

int main(void)
{
    return RUN_TABLE(cases, check) + RUN_TABLE(sites, check_site);
}
