/* The input is two lines and a body. The lines are the values of the headers that we read
 * ourselves: of a push, of a request to the dashboard, and an API server's warnings. The body is
 * also read as the claims of an ID token, and as a commit. */
#include "base/codec.h"
#include "kube/reply.h"
#include "source/git/about.h"
#include "web/dashboard/access.h"
#include "web/dashboard/person.h"
#include "web/push_report.h"

#include <assert.h>

#define SECRET "hook-secret"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_push(const char *proof, const char *event, const char *body, size_t len)
{
    PushReport github = {event, proof, .body = body, .body_len = len};
    PushReport gitlab = {
        .gitlab_event = event, .gitlab_token = proof, .body = body, .body_len = len};
    assert(!push_report_proves(&github, NULL) && !push_report_proves(&gitlab, NULL));
    assert(!push_report_proves(&gitlab, ""));
    assert(push_report_proves(&gitlab, SECRET) == str_eq(proof, SECRET));
    if (push_report_proves(&github, SECRET) && len > 0) {
        github.body_len--;
        assert(!push_report_proves(&github, SECRET));
    }
    assert(!push_report_is_push(&github) || !push_report_is_push(&gitlab));
}

static void check_warnings(const char *header)
{
    AUTO_STRLIST StrList texts = {0};
    warnings_parse(header, &texts);
    for (size_t i = 0; i < texts.count; i++)
        assert(*texts.items[i] && strlen(texts.items[i]) < strlen(header));
}

static void check_person(const char *authorization)
{
    CLEANUP(person_free) Person person = {0};
    ClaimRules rules = {.username_claim = "email", .groups_claim = "groups"};
    if (!person_read(authorization, &rules, &person, &(Err){0}))
        return;
    strlist_add(&person.groups, person.name);
    for (size_t i = 0; i < person.groups.count; i++) {
        const char *name = person.groups.items[i];
        assert(*name && *name != ' ' && !strpbrk(name, "\r\n\t") && !str_starts(name, "system:"));
    }
}

static void check_body(const char *body, const char *url)
{
    AUTO_BUF Buf token = {0};
    buf_adds(&token, "Bearer e30.");
    base64_encode(body, strlen(body), &token);
    buf_adds(&token, ".x");
    check_person(buf_text(&token));
    json_decref(commit_about("1a", body, url));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = memcpy(xcalloc(size + 1, 1), data, size);
    char *rest = text;
    /* Copies, so that a read past the end of one is caught. */
    AUTO_FREE char *first = xstrdup(strsep(&rest, "\n"));
    AUTO_FREE char *second = xstrdup(strsep(&rest, "\n"));
    check_push(first, second, rest ?: "", rest ? size - (size_t)(rest - text) : 0);
    check_warnings(first);
    check_person(first);
    check_body(rest ?: "", first);
    if (dashboard_request_is_local(first, second))
        assert(!strpbrk(first, "/@ ") && (!second || str_ends(second, first)));
    return 0;
}
