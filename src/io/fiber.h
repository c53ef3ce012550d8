/* Stacks, and switching between them. Private to src/io. */
#pragma once

#include "base/mem.h"

typedef struct Fiber Fiber;

/* entry runs on the first fiber_resume, and must end with fiber_exit. */
Fiber *fiber_new(void (*entry)(void));
void fiber_free(Fiber *fiber);
/* From the main stack: runs the fiber until it suspends or exits. */
void fiber_resume(Fiber *fiber);
void fiber_suspend(void);
_Noreturn void fiber_exit(void);
/* Gives back the stack pages that no suspended fiber is using. */
void fiber_trim_stacks(void);
