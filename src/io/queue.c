#include "io/queue.h"

#include "io/fiber.h"
#include "io/limit.h"
#include "io/loop.h"

#include <event2/event.h>
#include <malloc.h>

#define IDLE_AFTER SECOND
#define STALLED_AFTER (2 * SECOND)
enum { JOBS_WORTH_A_TRIM = 32, MOST_TIMES_THE_WORKERS = 16 };

struct Queue {
    JobFn *run;
    TAILQ_HEAD(, Job) waiting;
    Task **workers; /* also those that have ended, until the next is hired */
    size_t worker_count;
    size_t free_workers; /* hired, and not in a job */
    size_t waiting_count;
    ConcurrencyLimit running;
    size_t jobs_since_trim;
    struct event *idle_timer;
};

/* Otherwise the process would stay as large as its busiest moment made it. */
static void trim_memory(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    Queue *queue = context;
    queue->jobs_since_trim = 0;
    fiber_trim_stacks();
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

Queue *queue_new(JobFn *run)
{
    Queue *queue = NEW(Queue);
    queue->run = run;
    queue->idle_timer = evtimer_new(loop_base(), trim_memory, queue);
    TAILQ_INIT(&queue->waiting);
    return queue;
}

static void work(void *context);

/* One at a time, and only when all others are in a job: quick jobs need no crowd, and slow ones
 * keep nobody waiting. */
static void hire_if_needed(void *context)
{
    Queue *queue = context;
    if (queue->free_workers > 0 || TAILQ_EMPTY(&queue->waiting) || queue->running.most == 0)
        return;
    for (size_t i = queue->worker_count; i-- > 0;) {
        if (task_done(queue->workers[i])) {
            task_join(queue->workers[i]);
            queue->workers[i] = queue->workers[--queue->worker_count];
        }
    }
    if (!limit_has_slot(&queue->running))
        return;
    queue->free_workers++;
    *ARRAY_PUSH(queue->workers, queue->worker_count) = task_start(work, queue);
}

static void run_job(Queue *queue, Job *job)
{
    TAILQ_REMOVE(&queue->waiting, job, link);
    evtimer_del(job->timer);
    job->queued = job->woken = false;
    job->worker = task_current();
    queue->waiting_count--;
    unsigned entry = limit_enter(&queue->running);
    queue->free_workers--;
    hire_if_needed(queue);
    Millis again = queue->run(job);
    queue->free_workers++;
    limit_leave(&queue->running, entry);
    if (++queue->jobs_since_trim >= JOBS_WORTH_A_TRIM)
        loop_set_timer(queue->idle_timer, IDLE_AFTER);
    if (again == JOB_FREED)
        return;
    job->worker = NULL;
    if (job->woken)
        job_wake(job);
    else if (again != NEVER)
        loop_set_timer(job->timer, clock_until(again) + 1);
}

static void work(void *context)
{
    Queue *queue = context;
    while (!task_cancelled() && !TAILQ_EMPTY(&queue->waiting) && limit_has_slot(&queue->running)) {
        run_job(queue, TAILQ_FIRST(&queue->waiting));
        /* Jobs that never wait would otherwise keep the sockets from being read. */
        if (!TAILQ_EMPTY(&queue->waiting))
            task_sleep(0);
    }
    queue->free_workers--;
    /* One that was cancelled leaves work behind. */
    hire_if_needed(queue);
}

void queue_start(Queue *queue, size_t workers)
{
    queue->running = (ConcurrencyLimit){workers, workers * MOST_TIMES_THE_WORKERS, STALLED_AFTER,
                                        hire_if_needed, .context = queue};
    hire_if_needed(queue);
}

void queue_stop(Queue *queue)
{
    queue->running.most = 0;
    for (size_t i = 0; i < queue->worker_count; i++)
        task_cancel(queue->workers[i]);
    while (queue->worker_count)
        task_stop(&queue->workers[--queue->worker_count]);
}

bool queue_is_cancelling(const Queue *queue)
{
    for (size_t i = 0; i < queue->worker_count; i++)
        if (task_is_ending(queue->workers[i]))
            return true;
    return false;
}

size_t queue_waiting(const Queue *queue)
{
    return queue->waiting_count;
}

size_t queue_running(const Queue *queue)
{
    return queue->running.inside;
}

void queue_free(Queue *queue)
{
    event_free(queue->idle_timer);
    free(queue->workers);
    free(queue);
}

static void on_timer(evutil_socket_t fd, short what, void *job)
{
    (void)fd, (void)what;
    job_wake(job);
}

void job_init(Job *job, Queue *queue)
{
    *job = (Job){.queue = queue, .timer = evtimer_new(loop_base(), on_timer, job)};
}

void job_wake(Job *job)
{
    job->woken = true;
    if (job->queued || job->worker)
        return;
    job->queued = true;
    job->queue->waiting_count++;
    TAILQ_INSERT_TAIL(&job->queue->waiting, job, link);
    hire_if_needed(job->queue);
}

void job_cancel(Job *job)
{
    if (job->worker)
        task_cancel(job->worker);
}

void job_end(Job *job)
{
    if (job->queued)
        TAILQ_REMOVE(&job->queue->waiting, job, link);
    job->queue->waiting_count -= job->queued;
    event_free(job->timer);
}
