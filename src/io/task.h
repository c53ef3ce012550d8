/* The one pattern for asynchronous code. A task is a function with its own stack on the one event
 * loop. It runs undisturbed until it waits (for a request, a child, a signal or a time), and only
 * then can other tasks change what it shares with them.
 *
 * Cancelling a task makes its present and later waits fail at once, so it unwinds by its ordinary
 * error paths. A task is always joined by its owner, so it may borrow the owner's memory. */
#pragma once

#include "base/err.h"
#include "base/no_wait.h"
#include "base/time.h"

#include <sys/queue.h>

typedef struct Task Task;
typedef void TaskFn(void *context);

/* Runs body as the first task, until it returns. */
void task_main(TaskFn *body, void *context);

/* The new task first runs when the caller next waits. */
Task *task_start(TaskFn *body, void *context);
void task_cancel(Task *task);
bool task_done(const Task *task);
/* Cancelled, and not yet done. */
bool task_is_ending(const Task *task);
/* Waits for the end and frees the task. If the caller is cancelled meanwhile, so is the task.
 * One that is done may also be joined from outside any task. */
void task_join(Task *task);
/* Cancels, joins and clears *task, which may be NULL. */
void task_stop(Task **task);

Task *task_current(void);
bool task_cancelled(void);
/* Lets a cancelled task wait again, for a last bounded request such as giving up a lock. Pass the
 * result to task_unshield. */
bool task_shield(void);
void task_unshield(bool was_shielded);

/* Calls body(context, i) for each i below count, at most limit at a time, and returns when all
 * have. A failure does not stop the others; *err is that of the lowest index that failed. */
typedef bool TaskEachFn(void *context, size_t index, Err *err);
bool task_each(size_t count, size_t limit, TaskEachFn *body, void *context, Err *err);

/* Wakes the tasks that wait on it now; it has no memory, so wait in a loop over a condition.
 * Zero is ready for use. */
typedef struct {
    LIST_HEAD(, Waiter) waiters;
} Signal;

void signal_notify(Signal *signal);
/* Wakes only the task that has waited longest. */
void signal_notify_one(Signal *signal);
/* False if the timeout (or NEVER) passed first, or the task is cancelled. */
bool signal_wait(Signal *signal, Millis timeout);
/* False if cancelled. */
bool task_sleep(Millis duration);

/* Lets one task at a time through a stretch of code that waits. Zero is unlocked. */
typedef struct {
    bool held;
    Signal released;
} Mutex;

bool mutex_lock(Mutex *mutex, Err *err);
void mutex_unlock(Mutex *mutex);
