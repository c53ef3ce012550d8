#include "source/program.h"

#include "io/file.h"
#include "io/task.h"

#include <unistd.h>

static struct {
    size_t running, most;
    Signal freed;
} pools[] = {[PROGRAM_FETCHES] = {.most = MAX_FETCHING_PROGRAMS},
             [PROGRAM_RENDERS] = {.most = MAX_RENDERING_PROGRAMS}};

bool program_installed(const char *name)
{
    AUTO_FREE char *dirs = xstrdup(str_or(getenv("PATH"), "/bin:/usr/bin"));
    for (char *rest = dirs, *dir; (dir = strsep(&rest, ":"));) {
        AUTO_FREE char *path = path_join(dir, name);
        if (access(path, X_OK) == 0 && !file_is_dir(path))
            return true;
    }
    return false;
}

bool program_run(ProgramRole role, const Command *command, Buf *out, int *exit_code, Err *err)
{
    int code = -1;
    exit_code = exit_code ? exit_code : &code;
    *exit_code = -1;
    if (!program_installed(command->argv[0]))
        return err_set(err, "the %s program is needed for this, and is not in PATH",
                       command->argv[0]);
    while (pools[role].running == pools[role].most)
        if (!signal_wait(&pools[role].freed, NEVER))
            return err_cancelled(err);
    pools[role].running++;
    bool ok = process_run(command, out, exit_code, err);
    pools[role].running--;
    signal_notify(&pools[role].freed);
    if (role == PROGRAM_RENDERS && *exit_code > 0)
        err->kind = ERR_INPUT;
    return ok;
}
