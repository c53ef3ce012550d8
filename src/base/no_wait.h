/* Marks code that must not wait, because other tasks would change what it is looking at. In the
 * sanitizer build, a call that may wait aborts there, even if this time it would not have waited.
 */
#pragma once

#include "base/mem.h"

#ifdef CONVOY_CHECK_WAITS

/* For the rest of the scope. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declaration */
#define NO_WAIT(what) void *no_wait_ NO_WAIT_GUARD = NO_WAIT_BEGIN(what)
/* At the top of a function that waits, or sometimes does, such as a destructor. */
#define MAY_WAIT() no_wait_check(__func__)

#define NO_WAIT_BEGIN(what) no_wait_begin(what, __FILE__, __LINE__)
#define NO_WAIT_GUARD CLEANUP(no_wait_end) __attribute__((unused))
void *no_wait_begin(const char *what, const char *file, int line);
void no_wait_end(void *guard);
void no_wait_check(const char *function);

#else

#define NO_WAIT(what) (void)0
#define MAY_WAIT() (void)0
#define NO_WAIT_BEGIN(what) NULL
#define NO_WAIT_GUARD __attribute__((unused))

#endif
