#include "io/loop.h"

#include <event2/event.h>
#include <signal.h>
#include <stdio.h>
#include <sys/random.h>
#include <time.h>

static const int stop_signals[] = {SIGINT, SIGTERM};
static struct event_base *base;
static struct event *stop_events[COUNT(stop_signals)];
static int interrupted_by;
static Millis followed_offset = NEVER;

struct event_base *loop_base(void)
{
    if (base)
        return base;
    signal(SIGPIPE, SIG_IGN);
    struct event_config *config = event_config_new();
    /* The default clock is coarse, and lets a timer fire before clock_steady has got there. */
    event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER | EVENT_BASE_FLAG_IGNORE_ENV);
    base = event_base_new_with_config(config);
    event_config_free(config);
    if (!base) {
        perror("convoy: cannot make the event loop");
        abort();
    }
    return base;
}

void loop_set_timer(struct event *timer, Millis delay)
{
    delay = MAX(delay, 0);
    evtimer_add(timer, (&(struct timeval){delay / SECOND, delay % SECOND * 1000}));
}

static Millis read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000000;
}

bool loop_let_others_run(Err *err)
{
    return !task_current() || task_sleep(0) || err_cancelled(err);
}

Millis clock_now(void)
{
    return followed_offset == NEVER ? clock_local() : clock_steady() + followed_offset;
}

void clock_follow(Millis offset)
{
    followed_offset = offset;
}

Millis clock_local(void)
{
    return read_clock(CLOCK_REALTIME);
}

Millis clock_steady(void)
{
    return read_clock(CLOCK_BOOTTIME);
}

Millis clock_until(Millis instant)
{
    return instant == NEVER ? NEVER : instant - clock_now();
}

/* Freeing the events gives the signals their default action back. */
static void stop_catching_signals(void)
{
    for (size_t i = 0; i < COUNT(stop_events); i++)
        if (stop_events[i])
            event_free(TAKE(stop_events[i]));
}

static void on_stop_signal(evutil_socket_t number, short what, void *task)
{
    (void)what;
    interrupted_by = number;
    stop_catching_signals();
    task_cancel(task);
}

void loop_cancel_on_interrupt(void)
{
    for (size_t i = 0; i < COUNT(stop_events); i++) {
        stop_events[i] = evsignal_new(loop_base(), stop_signals[i], on_stop_signal, task_current());
        evsignal_add(stop_events[i], NULL);
    }
}

int loop_interrupted(void)
{
    return interrupted_by;
}

void loop_close(void)
{
    stop_catching_signals();
    if (base)
        event_base_free(TAKE(base));
}

static uint32_t random_word(void)
{
    uint32_t word;
    if (getrandom(&word, sizeof word, 0) != sizeof word)
        abort();
    return word;
}

Millis backoff_delay(unsigned failures, Millis first, Millis most)
{
    Millis delay = first;
    for (unsigned i = 1; i < failures && delay < most; i++)
        delay *= 2;
    delay = MIN(delay, most);
    return delay - random_word() % (delay / 4 + 1);
}

void random_hex(char *out, size_t digits)
{
    for (size_t i = 0; i < digits; i++)
        out[i] = "0123456789abcdef"[random_word() & 15];
    out[digits] = '\0';
}
