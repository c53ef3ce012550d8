/* A concurrency limit. If no job finishes in time, those that run are overdue and stop counting, so
 * a job that hangs keeps nobody out. Mere load does not raise the limit: some jobs still finish. */
#pragma once

#include "base/time.h"

#include <stddef.h>

typedef struct {
    size_t usual, most; /* without and with the overdue jobs */
    Millis patience;
    void (*on_stall)(void *context); /* runs outside any task, once more are overdue */
    void *context;

    size_t inside, overdue;
    unsigned stalls;
    struct event *timer; /* while any job runs */
} ConcurrencyLimit;

bool limit_has_slot(const ConcurrencyLimit *limit);
/* Whether or not a slot is free. Pass the result to limit_leave. */
unsigned limit_enter(ConcurrencyLimit *limit);
/* True if the job was overdue. */
bool limit_leave(ConcurrencyLimit *limit, unsigned entry);
