#include "io/fiber.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <ucontext.h>
#include <unistd.h>

#ifndef __has_feature
#define __has_feature(name) 0 // NOLINT(bugprone-reserved-identifier): gcc 12 lacks it
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#define ASAN_ONLY(call) call
#else
#define ASAN_ONLY(call)
#endif

/* Address space only: a stack costs the pages that it touches, typically 16 KiB. */
#define STACK_SIZE (1 * MIB)
/* More than switch_to keeps below its frame address. */
#define SWITCH_FRAME KIB
enum { SPARE_STACKS = 80 };

struct Fiber {
    ucontext_t context;
    const void *stack;
    size_t stack_size;
    void (*entry)(void);
    LIST_ENTRY(Fiber) link;
    const char *left_at; /* its innermost frame, if it has run since the last trim */
};

static Fiber main_fiber;
static Fiber *running = &main_fiber;
static LIST_HEAD(, Fiber) fibers;
static void *spare_stacks[SPARE_STACKS];
static size_t spare_count;

static void *stack_take(void)
{
    if (spare_count)
        return spare_stacks[--spare_count];
    void *stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    /* The lowest page turns an overflow into a fault. */
    if (stack == MAP_FAILED || mprotect(stack, (size_t)getpagesize(), PROT_NONE) != 0) {
        perror("convoy: cannot make a task's stack");
        abort();
    }
    return stack;
}

static void begin(void)
{
    ASAN_ONLY(__sanitizer_finish_switch_fiber(NULL, &main_fiber.stack, &main_fiber.stack_size));
    running->entry();
}

Fiber *fiber_new(void (*entry)(void))
{
    Fiber *volatile fiber = NEW(Fiber);
    getcontext(&fiber->context);
    fiber->entry = entry;
    fiber->stack = fiber->context.uc_stack.ss_sp = stack_take();
    fiber->stack_size = fiber->context.uc_stack.ss_size = STACK_SIZE;
    makecontext(&fiber->context, begin, 0);
    LIST_INSERT_HEAD(&fibers, fiber, link);
    return fiber;
}

void fiber_free(Fiber *fiber)
{
    void *stack = (void *)fiber->stack;
    ASAN_ONLY(__asan_unpoison_memory_region(stack, STACK_SIZE));
    if (spare_count < SPARE_STACKS)
        spare_stacks[spare_count++] = stack;
    else
        munmap(stack, STACK_SIZE);
    LIST_REMOVE(fiber, link);
    free(fiber);
}

void fiber_trim_stacks(void)
{
    while (spare_count)
        munmap(spare_stacks[--spare_count], STACK_SIZE);
    size_t page = (size_t)getpagesize();
    Fiber *fiber;
    LIST_FOREACH (fiber, &fibers, link) {
        if (fiber == running || !fiber->left_at)
            continue;
        size_t unused = (size_t)(fiber->left_at - (const char *)fiber->stack);
        if (unused > SWITCH_FRAME)
            madvise((void *)fiber->stack, (unused - SWITCH_FRAME) / page * page, MADV_DONTNEED);
        fiber->left_at = NULL;
    }
}

/* Not swapcontext, which ASan intercepts only to warn. */
static void switch_to(Fiber *target)
{
    void *fake_stack __attribute__((unused)) = NULL;
    volatile bool back = false;
    running->left_at = __builtin_frame_address(0);
    getcontext(&running->context);
    if (!back) {
        back = true;
        running = target;
        ASAN_ONLY(__sanitizer_start_switch_fiber(&fake_stack, target->stack, target->stack_size));
        setcontext(&target->context);
    }
    ASAN_ONLY(__sanitizer_finish_switch_fiber(fake_stack, NULL, NULL));
}

void fiber_resume(Fiber *fiber)
{
    switch_to(fiber);
}

void fiber_suspend(void)
{
    switch_to(&main_fiber);
}

void fiber_exit(void)
{
    running = &main_fiber;
    ASAN_ONLY(__sanitizer_start_switch_fiber(NULL, main_fiber.stack, main_fiber.stack_size));
    setcontext(&main_fiber.context);
    abort();
}
