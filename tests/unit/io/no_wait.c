/* The check that nothing waits where it must not. It aborts, so each case runs in a child. */
#include "base/map.h"
#include "io/task.h"
#include "unit.h"

#include <sys/wait.h>
#include <unistd.h>

static Map map;

static void sleep_in_a_loop(void)
{
    MAP_EACH (&map, entry)
        task_sleep(0);
}

static void stop_a_task_in_a_loop(void)
{
    Task *none = NULL;
    MAP_EACH (&map, entry)
        task_stop(&none);
}

static void destructor_that_waits(Mutex **mutex)
{
    Err err;
    mutex_lock(*mutex, &err);
}

static void clean_up_in_a_loop(void)
{
    Mutex mutex = {0};
    MAP_EACH (&map, entry) {
        CLEANUP(destructor_that_waits) Mutex *held UNUSED = &mutex;
    }
}

static void sleep_after_an_inner_loop(void)
{
    NO_WAIT("a handler");
    MAP_EACH (&map, entry)
        continue;
    task_sleep(0);
}

static void *first_value(void)
{
    MAP_EACH (&map, entry)
        return entry->value;
    return NULL;
}

static void sleep_after_leaving_loops(void)
{
    MAP_EACH (&map, entry)
        break;
    first_value();
    task_sleep(0);
}

static void free_slowly(void *value)
{
    (void)value;
    task_sleep(0);
}

static void sleep_while_freeing(void)
{
    MAP_FREE_VALUES(&map, free_slowly);
}

static const struct Case {
    const char *name;
    void (*body)(void);
    const char *message; /* NULL if it is allowed */
} cases[] = {
    {"a wait in a map iteration", sleep_in_a_loop,
     "signal_wait may wait, and was called inside a map iteration ("},
    {"also one that would not have waited this time", stop_a_task_in_a_loop, "task_stop may wait"},
    {"also one in a cleanup", clean_up_in_a_loop, "mutex_lock may wait"},
    {"an inner scope does not end the outer one", sleep_after_an_inner_loop, "inside a handler"},
    {"break and return end the iteration", sleep_after_leaving_loops, NULL},
    {"freeing the values may wait", sleep_while_freeing, NULL},
};

static void run_body(void *row)
{
    map_put(&map, "key", &map);
    ((const struct Case *)row)->body();
}

static void check(void **state)
{
    const struct Case *c = *state;
    int ends[2], status;
    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDERR_FILENO);
        task_main(run_body, *state);
        _exit(0);
    }
    close(ends[1]);
    char said[512] = "";
    assert_true(read(ends[0], said, sizeof said - 1) >= 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    close(ends[0]);
    assert_int_equal(status != 0, c->message != NULL);
    assert_contains(said, str_or(c->message, ""));
}

int main(void)
{
    return RUN_TABLE(cases, check);
}
