#include "io/queue.h"

#include "io/loop.h"

#include <event2/event.h>

struct Queue {
    JobFn *run;
    TAILQ_HEAD(, Job) waiting;
    Signal filled;
    Task **workers;
    size_t worker_count;
};

Queue *queue_new(JobFn *run)
{
    Queue *queue = NEW(Queue);
    queue->run = run;
    TAILQ_INIT(&queue->waiting);
    return queue;
}

static void run_job(Queue *queue, Job *job)
{
    TAILQ_REMOVE(&queue->waiting, job, link);
    evtimer_del(job->timer);
    job->queued = job->woken = false;
    job->running = true;
    Millis again = queue->run(job);
    if (again == JOB_FREED)
        return;
    job->running = false;
    if (job->woken)
        job_wake(job);
    else if (again != NEVER)
        loop_set_timer(job->timer, clock_until(again) + 1);
}

static void work(void *context)
{
    Queue *queue = context;
    while (!task_cancelled()) {
        if (TAILQ_EMPTY(&queue->waiting)) {
            signal_wait(&queue->filled, NEVER);
            continue;
        }
        run_job(queue, TAILQ_FIRST(&queue->waiting));
        /* Jobs that never wait would otherwise keep the sockets from being read. */
        if (!TAILQ_EMPTY(&queue->waiting))
            task_sleep(0);
    }
}

void queue_start(Queue *queue, size_t workers)
{
    for (size_t i = 0; i < workers; i++)
        *ARRAY_PUSH(queue->workers, queue->worker_count) = task_start(work, queue);
}

void queue_stop(Queue *queue)
{
    for (size_t i = 0; i < queue->worker_count; i++)
        task_cancel(queue->workers[i]);
    while (queue->worker_count)
        task_stop(&queue->workers[--queue->worker_count]);
}

void queue_free(Queue *queue)
{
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
    if (job->queued || job->running)
        return;
    job->queued = true;
    TAILQ_INSERT_TAIL(&job->queue->waiting, job, link);
    signal_notify_one(&job->queue->filled);
}

void job_end(Job *job)
{
    if (job->queued)
        TAILQ_REMOVE(&job->queue->waiting, job, link);
    event_free(job->timer);
}
