/* What a failed program printed, made to fit in a message. */
#pragma once

#include "base/mem.h"

/* Leaves room for the context that callers add. */
enum { COMPLAINT_MAX = 760 };

/* Of a text that is too long, drops what comes before the first line that reports an error, and
 * then the middle: a list of faults has its cause first, and a chain of calls has it last. The
 * caller frees the result. */
char *complaint_shorten(const char *said) NEVER_NULL;
