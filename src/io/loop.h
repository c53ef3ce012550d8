/* The event loop under all tasks, the clocks, and the signals that ask the process to stop. */
#pragma once

#include "base/time.h"
#include "io/task.h"

struct event;
struct event_base *loop_base(void);
/* Arms a libevent timer; a delay in the past fires on the loop's next turn. */
void loop_set_timer(struct event *timer, Millis delay);
/* For long work between waits. False if the task is cancelled. */
bool loop_let_others_run(Err *err);

/* Wall time, for gates and for what is stored or shown. It is the API server's once that has
 * answered, so read it after the first request. */
Millis clock_now(void);
/* From now on clock_now is clock_steady plus this, however this machine's clock is set. */
void clock_follow(Millis offset);
/* This machine's wall time, for its files and its programs. */
Millis clock_local(void);
/* Is never set, and counts the time that the machine was suspended; for timeouts. */
Millis clock_steady(void);
/* How long until that wall time; NEVER stays NEVER. */
Millis clock_until(Millis instant);

/* SIGINT or SIGTERM cancels the calling task, which must be the first; a second one kills. */
void loop_cancel_on_interrupt(void);
/* The number of that signal, or 0. */
int loop_interrupted(void);
void loop_close(void);

/* The delay before try number `failures` + 1: doubles from first to most, less up to a quarter
 * at random, so that many who failed together do not come back together. */
Millis backoff_delay(unsigned failures, Millis first, Millis most);
void random_hex(char *out, size_t digits);
