/* For tests that need files and programs: they run in a task, in a temporary current folder. */
#pragma once

#include "unit.h"

#include "io/file.h"
#include "io/loop.h"
#include "io/process.h"

#include <unistd.h>

#define assert_ok(call, err)                                                                       \
    do {                                                                                           \
        if (!(call))                                                                               \
            fail_msg("%s", (err).text);                                                            \
    } while (0)

#define assert_lacks(text, part) assert_false(str_contains(text, part))

#define SANDBOXED(test) cmocka_unit_test_setup(test, sandbox_setup)

static struct {
    char *project_dir, *dir;
    int (*tests)(void);
    int failures;
} sandbox;

/* Moves to a new empty folder. */
static inline int sandbox_setup(void **state)
{
    (void)state;
    Err err;
    AUTO_FREE char *dir = dir_make_temp(sandbox.dir, &err);
    return dir ? chdir(dir) : -1;
}

static inline void put(const char *path, const char *text)
{
    Err err;
    AUTO_FREE char *dir = path_dir(path);
    assert_ok(dir_make(dir, &err) && file_write(path, text, strlen(text), &err), err);
}

/* Gives the script's trimmed output, which lasts until the next call. */
static inline PRINTF(1, 2) const char *shell(const char *format, ...)
{
    static Buf output;
    va_list args;
    va_start(args, format);
    AUTO_FREE char *script = xvasprintf(format, args);
    va_end(args);
    const char *argv[] = {"sh", "-ec", script, NULL};
    const char *env[] = {"GIT_CONFIG_NOSYSTEM=1",
                         "GIT_AUTHOR_NAME=test",
                         "GIT_AUTHOR_EMAIL=test@example.com",
                         "GIT_COMMITTER_NAME=test",
                         "GIT_COMMITTER_EMAIL=test@example.com",
                         "HOME=/nonexistent",
                         NULL};
    Err err;
    buf_free(&output);
    assert_ok(process_run(&(Command){.argv = argv, .env = env}, &output, NULL, &err), err);
    return output.len ? str_trim(output.data) : "";
}

static inline void sandbox_task(void *context)
{
    (void)context;
    sandbox.failures = sandbox.tests();
}

/* Gives the exit code for main. */
static inline int sandbox_run(int (*tests)(void))
{
    Err err;
    sandbox.project_dir = getcwd(NULL, 0);
    sandbox.dir = dir_make_temp(NULL, &err);
    sandbox.tests = tests;
    if (!sandbox.dir || chdir(sandbox.dir) != 0)
        return 1;
    task_main(sandbox_task, NULL);
    loop_close();
    dir_remove(sandbox.dir);
    return sandbox.failures > 0;
}
