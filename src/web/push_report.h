/* What a request to the push webhook says, and whether it knows the secret. No I/O. The body is
 * never parsed: a push only makes the controller ask the repository itself. */
#pragma once

#include "base/mem.h"

/* An absent header is NULL. */
typedef struct {
    const char *github_event, *github_signature, *gitlab_event, *gitlab_token;
    const char *body;
    size_t body_len;
} PushReport;

/* False if secret is NULL or empty, after the same work. */
bool push_report_proves(const PushReport *report, const char *secret);
bool push_report_is_push(const PushReport *report);
