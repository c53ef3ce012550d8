/* The input is two lines and a body. The lines are the values of the headers that we read
 * ourselves: of a push, of a request to the dashboard, and an API server's warnings. */
#include "kube/reply.h"
#include "web/dashboard/access.h"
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = memcpy(xcalloc(size + 1, 1), data, size);
    char *rest = text;
    /* Copies, so that a read past the end of one is caught. */
    AUTO_FREE char *first = xstrdup(strsep(&rest, "\n"));
    AUTO_FREE char *second = xstrdup(strsep(&rest, "\n"));
    check_push(first, second, rest ?: "", rest ? size - (size_t)(rest - text) : 0);
    check_warnings(first);
    if (dashboard_request_is_local(first, second))
        assert(!strpbrk(first, "/@ ") && (!second || str_ends(second, first)));
    return 0;
}
