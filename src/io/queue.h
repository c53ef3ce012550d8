/* A work queue. A job runs in one task at a time, and wakes that come before it runs are one. */
#pragma once

#include "io/task.h"

typedef struct Queue Queue;

/* The caller owns it. */
typedef struct Job {
    TAILQ_ENTRY(Job) link;
    Queue *queue;
    struct event *timer;
    Task *worker; /* while it runs */
    bool queued, woken;
} Job;

/* Gives the wall time at which to run it again, NEVER, or JOB_FREED if it has ended the job. */
typedef Millis JobFn(Job *job);
#define JOB_FREED ((Millis)-1)

Queue *queue_new(JobFn *run);
/* While all of them hang, more are hired: see io/limit.h. */
void queue_start(Queue *queue, size_t workers);
/* Cancels the jobs that run, and runs no more. */
void queue_stop(Queue *queue);
/* Whether a run that job_cancel hit has yet to end. */
bool queue_is_cancelling(const Queue *queue);
size_t queue_waiting(const Queue *queue);
size_t queue_running(const Queue *queue);
/* After every job has ended. */
void queue_free(Queue *queue);

void job_init(Job *job, Queue *queue);
void job_wake(Job *job);
/* Cancels its present run, if it has one. */
void job_cancel(Job *job);
void job_end(Job *job);
