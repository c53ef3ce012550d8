#include "base/no_wait.h"

#ifdef CONVOY_CHECK_WAITS

#include <stdio.h>

/* Tasks do not switch inside such a scope, so one record serves them all. */
static struct {
    const char *what, *file;
    int line, depth;
} outermost;

void *no_wait_begin(const char *what, const char *file, int line)
{
    if (outermost.depth++ == 0) {
        outermost.what = what;
        outermost.file = file;
        outermost.line = line;
    }
    return NULL;
}

void no_wait_end(void *guard)
{
    (void)guard;
    outermost.depth--;
}

void no_wait_check(const char *function)
{
    if (outermost.depth == 0)
        return;
    fprintf(stderr, "bug: %s may wait, and was called inside %s (%s:%d)\n", function,
            outermost.what, outermost.file, outermost.line);
    abort();
}

#endif
