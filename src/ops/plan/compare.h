/* The outlook (control/plan/plan.h) of going from one rendered commit to another. No I/O. */
#pragma once

#include "manifest/redact.h"

/* Reports of render_follow, made with to_mask. again (optional) is a second one of base, by which
 * random values are known. Any may be NULL, for a commit that lacks the roots. */
typedef struct {
    const json_t *base, *again, *head;
    const Redactor *secrets;
} Renders;

json_t *outlook_of_renders(const Renders *renders) NEVER_NULL;
