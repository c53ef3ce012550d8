#include "io/task.h"
#include "io/loop.h"
#include "io/process.h"
#include "unit.h"

/* cmocka fails by longjmp, which must not leave a task's stack: tasks note, the test asserts. */
typedef struct {
    size_t running, most_running, started, finished;
    size_t fail_from;
    Millis pause;
    bool ok;
    Err err;
    Mutex mutex;
    Signal signal;
} Scene;

static bool pausing_step(void *context, size_t index, Err *err)
{
    Scene *scene = context;
    scene->started++;
    scene->running++;
    scene->most_running = MAX(scene->most_running, scene->running);
    signal_notify(&scene->signal);
    bool slept = task_sleep(scene->pause == NEVER ? NEVER : (Millis)(index % 3));
    scene->running--;
    if (!slept)
        return err_cancelled(err);
    scene->finished++;
    return index < scene->fail_from || err_set(err, "step %zu", index);
}

static void run_steps(void *context)
{
    Scene *scene = context;
    scene->ok = task_each(40, 8, pausing_step, scene, &scene->err);
}

static void each_runs_all_within_its_width(void **state)
{
    (void)state;
    Scene scene = {.fail_from = 40};
    task_main(run_steps, &scene);
    assert_true(scene.ok);
    assert_int_equal(scene.finished, 40);
    assert_int_equal(scene.most_running, 8);
}

static void each_reports_the_first_failure_and_goes_on(void **state)
{
    (void)state;
    Scene scene = {.fail_from = 17};
    task_main(run_steps, &scene);
    assert_false(scene.ok);
    assert_string_equal(scene.err.text, "step 17");
    assert_int_equal(scene.finished, 40);
}

static void cancel_steps(void *context)
{
    Scene *scene = context;
    Task *owner = task_start(run_steps, scene);
    while (scene->running < 8)
        signal_wait(&scene->signal, NEVER);
    task_stop(&owner);
}

static void cancelling_the_owner_ends_its_workers(void **state)
{
    (void)state;
    Scene scene = {.pause = NEVER};
    task_main(cancel_steps, &scene);
    assert_false(scene.ok);
    assert_int_equal(scene.err.kind, ERR_CANCELLED);
    assert_int_equal(scene.started, 8);
    assert_int_equal(scene.running, 0);
}

static bool locked_step(void *context, size_t index, Err *err)
{
    Scene *scene = context;
    if (!mutex_lock(&scene->mutex, err))
        return false;
    bool ok = pausing_step(scene, index, err);
    mutex_unlock(&scene->mutex);
    return ok;
}

static void run_locked_steps(void *context)
{
    Scene *scene = context;
    scene->ok = task_each(20, 20, locked_step, scene, &scene->err);
}

static void a_mutex_lets_one_through(void **state)
{
    (void)state;
    Scene scene = {.fail_from = 20};
    task_main(run_locked_steps, &scene);
    assert_true(scene.ok);
    assert_int_equal(scene.most_running, 1);
}

typedef struct {
    const char *name;
    Command command;
    const char *output, *error;
    int exit_code;
} ProcessCase;

#define ARGV(...) ((const char *const[]){__VA_ARGS__, NULL})

static const ProcessCase process_cases[] = {
    {"input comes back", {.argv = ARGV("cat"), .input = "a b", .input_len = 3}, "a b", NULL, 0},
    {"arguments stay text", {.argv = ARGV("echo", "$HOME; `id`")}, "$HOME; `id`\n", NULL, 0},
    {"the environment is clean",
     {.argv = ARGV("sh", "-c", "echo $GIVEN-$LEAKED"), .env = ARGV("GIVEN=1")},
     "1-\n",
     NULL,
     0},
    {"a failure quotes standard error",
     {.argv = ARGV("sh", "-c", "echo no >&2; exit 7")},
     "",
     "sh: no",
     7},
    {"a missing program is named", {.argv = ARGV("no-such")}, "", "no-such: not found in PATH", -1},
    {"a deadline ends the whole group",
     {.argv = ARGV("sh", "-c", "sleep 600 & sleep 600"), .timeout = 50},
     "",
     "sh: did not finish in 50ms",
     -1},
    {"output is capped",
     {.argv = ARGV("yes"), .limit = KIB},
     NULL,
     "yes: printed more than the limit of 1 KiB",
     -1},
};

typedef struct {
    const Command *command;
    Buf output;
    Err err;
    int exit_code;
    bool ok;
} Run;

static void run_command(void *context)
{
    Run *run = context;
    run->ok = process_run(run->command, &run->output, &run->exit_code, &run->err);
}

static void check_process(void **state)
{
    const ProcessCase *row = *state;
    Run run = {.command = &row->command};
    task_main(run_command, &run);
    assert_int_equal(run.ok, row->error == NULL);
    assert_int_equal(run.exit_code, row->exit_code);
    if (row->output)
        assert_string_equal(buf_text(&run.output), row->output);
    if (row->error)
        assert_string_equal(run.err.text, row->error);
    buf_free(&run.output);
}

int main(void)
{
    setenv("LEAKED", "secret", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_runs_all_within_its_width),
        cmocka_unit_test(each_reports_the_first_failure_and_goes_on),
        cmocka_unit_test(cancelling_the_owner_ends_its_workers),
        cmocka_unit_test(a_mutex_lets_one_through),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + RUN_TABLE(process_cases, check_process);
}
