#include "io/task.h"

#include "io/fiber.h"
#include "io/loop.h"

#include <event2/event.h>

struct Task {
    TAILQ_ENTRY(Task) queue;
    Fiber *fiber;
    TaskFn *body;
    void *context;
    struct event *timer;
    Signal ended;
    bool ready, done, cancelled, shielded;
};

typedef struct Waiter {
    LIST_ENTRY(Waiter) link;
    Task *task;
    bool notified;
} Waiter;

static TAILQ_HEAD(, Task) ready_tasks = TAILQ_HEAD_INITIALIZER(ready_tasks);
static size_t ready_count;
static Task *current;

static void wake(Task *task)
{
    if (task->ready || task->done || task == current)
        return;
    task->ready = true;
    ready_count++;
    TAILQ_INSERT_TAIL(&ready_tasks, task, queue);
}

static void on_timer(evutil_socket_t fd, short what, void *task)
{
    (void)fd, (void)what;
    wake(task);
}

static void run_body(void)
{
    current->body(current->context);
    current->done = true;
    signal_notify(&current->ended);
    fiber_exit();
}

Task *task_start(TaskFn *body, void *context)
{
    Task *task = NEW(Task);
    task->body = body;
    task->context = context;
    task->fiber = fiber_new(run_body);
    task->timer = evtimer_new(loop_base(), on_timer, task);
    wake(task);
    return task;
}

/* Only those that are ready now, so that tasks which wake each other cannot starve the sockets. */
static void run_ready_tasks(void)
{
    for (size_t left = ready_count; left > 0; left--) {
        Task *task = TAILQ_FIRST(&ready_tasks);
        TAILQ_REMOVE(&ready_tasks, task, queue);
        ready_count--;
        task->ready = false;
        current = task;
        fiber_resume(task->fiber);
        current = NULL;
        if (task->done) {
            fiber_free(task->fiber);
            event_free(task->timer);
        }
    }
}

void task_main(TaskFn *body, void *context)
{
    Task *first = task_start(body, context);
    for (run_ready_tasks(); !first->done; run_ready_tasks())
        event_base_loop(loop_base(), ready_count ? EVLOOP_ONCE | EVLOOP_NONBLOCK
                                                 : EVLOOP_ONCE | EVLOOP_NO_EXIT_ON_EMPTY);
    free(first);
    loop_close();
}

void task_cancel(Task *task)
{
    task->cancelled = true;
    if (!task->shielded)
        wake(task);
}

bool task_done(const Task *task)
{
    return task->done;
}

Task *task_current(void)
{
    return current;
}

bool task_cancelled(void)
{
    return current->cancelled && !current->shielded;
}

bool task_is_ending(const Task *task)
{
    return task->cancelled && !task->done;
}

bool task_shield(void)
{
    bool was_shielded = current->shielded;
    current->shielded = true;
    return was_shielded;
}

void task_unshield(bool was_shielded)
{
    current->shielded = was_shielded;
}

/* Waits for all; when the caller is cancelled, they all are. */
static void join_all(Task **tasks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        while (!tasks[i]->done && signal_wait(&tasks[i]->ended, NEVER))
            continue;
        for (size_t k = i; !tasks[i]->done && !tasks[i]->cancelled && k < count; k++)
            task_cancel(tasks[k]);
        bool was_shielded = task_shield();
        while (!tasks[i]->done)
            signal_wait(&tasks[i]->ended, NEVER);
        task_unshield(was_shielded);
        free(tasks[i]);
    }
}

void task_join(Task *task)
{
    if (task->done)
        free(task);
    else
        join_all(&task, 1);
}

void task_stop(Task **task)
{
    MAY_WAIT();
    Task *taken = TAKE(*task);
    if (!taken)
        return;
    task_cancel(taken);
    task_join(taken);
}

typedef struct {
    TaskEachFn *body;
    void *context;
    Task *owner;
    size_t count, next, first_failed;
    Err *err;
} Each;

static void each_worker(void *context)
{
    Each *each = context;
    /* The owner's flag too: workers hear of its cancellation only once it has run again. */
    while (each->next < each->count && !task_cancelled() &&
           (!each->owner->cancelled || each->owner->shielded)) {
        size_t index = each->next++;
        Err err = {0};
        if (!each->body(each->context, index, &err) && index < each->first_failed) {
            each->first_failed = index;
            *each->err = err;
        }
    }
}

bool task_each(size_t count, size_t limit, TaskEachFn *body, void *context, Err *err)
{
    MAY_WAIT();
    Each each = {body, context, current, count, 0, count, err};
    limit = MIN(limit, count);
    if (limit <= 1) {
        each_worker(&each);
    } else {
        AUTO_FREE Task **workers = xcalloc(limit, sizeof *workers);
        for (size_t i = 0; i < limit; i++)
            workers[i] = task_start(each_worker, &each);
        join_all(workers, limit);
    }
    if (each.first_failed < count)
        return false;
    return each.next == count || err_cancelled(err);
}

static void notify(Waiter *waiter)
{
    LIST_REMOVE(waiter, link);
    waiter->notified = true;
    wake(waiter->task);
}

void signal_notify(Signal *signal)
{
    while (!LIST_EMPTY(&signal->waiters))
        notify(LIST_FIRST(&signal->waiters));
}

void signal_notify_one(Signal *signal)
{
    Waiter *oldest = LIST_FIRST(&signal->waiters);
    while (oldest && LIST_NEXT(oldest, link))
        oldest = LIST_NEXT(oldest, link);
    if (oldest)
        notify(oldest);
}

bool signal_wait(Signal *signal, Millis timeout)
{
    MAY_WAIT();
    if (task_cancelled())
        return false;
    Waiter waiter = {.task = current};
    LIST_INSERT_HEAD(&signal->waiters, &waiter, link);
    if (timeout != NEVER)
        loop_set_timer(current->timer, timeout);
    fiber_suspend();
    evtimer_del(current->timer);
    if (!waiter.notified)
        LIST_REMOVE(&waiter, link);
    return waiter.notified; // NOLINT(clang-analyzer-core.StackAddressEscape): unlinked either way
}

bool task_sleep(Millis duration)
{
    Signal never = {0};
    signal_wait(&never, duration);
    return !task_cancelled();
}

bool mutex_lock(Mutex *mutex, Err *err)
{
    MAY_WAIT();
    while (mutex->held)
        if (!signal_wait(&mutex->released, NEVER))
            return err_cancelled(err);
    mutex->held = true;
    return true;
}

void mutex_unlock(Mutex *mutex)
{
    mutex->held = false;
    signal_notify_one(&mutex->released);
}
