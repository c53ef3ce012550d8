#include "source/git/local.h"

#include "io/file.h"
#include "source/files/program.h"
#include "source/git/run.h"

#include <fcntl.h>
#include <sys/stat.h>

#define FILE_SCHEME "file://"

/* Its output without the line break, or NULL. The caller frees it. */
static char *ask_git(const char *folder, const StrList *env, const char *const *argv, Err *err)
{
    Command command = {.argv = argv,
                       .env = env ? (const char *const *)env->items : NULL,
                       .inherit_env = true,
                       .dir = folder,
                       .timeout = 10 * MINUTE};
    AUTO_BUF Buf out = {0};
    if (!program_run(PROGRAM_FETCHES, &command, &out, NULL, err))
        return NULL;
    return xstrndup(buf_text(&out), out.len - str_ends(buf_text(&out), "\n"));
}

static bool run_git(const char *folder, const StrList *env, const char *const *argv, Err *err)
{
    AUTO_FREE char *out = ask_git(folder, env, argv, err);
    return out;
}

/* With its time, by which git tells which files may have changed unseen. */
static bool copy_index(const char *from, const char *to, Err *err)
{
    struct stat info;
    AUTO_BUF Buf bytes = {0};
    if (stat(from, &info) != 0)
        return true;
    return file_read(from, 1024 * MIB, &bytes, err) && file_write(to, bytes.data, bytes.len, err) &&
           (utimensat(AT_FDCWD, to, (struct timespec[]){info.st_atim, info.st_mtim}, 0) == 0 ||
            err_set(err, "%s: cannot set its time", to));
}

/* Its objects stay where they are. Its index tells what is tracked, and which files are unchanged.
 */
static bool borrow_repository(const char *folder, const char *own, Err *err)
{
    AUTO_FREE char *objects = ask_git(
        folder, NULL, GIT("rev-parse", "--path-format=absolute", "--git-path", "objects"), err);
    AUTO_FREE char *index =
        objects ? ask_git(folder, NULL,
                          GIT("rev-parse", "--path-format=absolute", "--git-path", "index"), err)
                : NULL;
    AUTO_FREE char *alternates = path_join(own, "objects/info/alternates");
    AUTO_FREE char *copy = path_join(own, "index");
    return index && file_write(alternates, objects, strlen(objects), err) &&
           copy_index(index, copy, err);
}

bool local_commit(const char *folder, const char *scratch, Revision *out, Err *err)
{
    if (!file_is_dir(folder))
        return err_input(err, "%s is not a folder", folder);
    AUTO_FREE char *own = dir_make_temp(scratch, err);
    AUTO_STRLIST StrList in_own = {0};
    strlist_addf(&in_own, "GIT_DIR=%s", str_or(own, ""));
    bool is_repository = dir_holds(folder, ".git");
    if (!own || !run_git(own, &in_own, GIT("init", "--quiet", "--bare", "--template="), err) ||
        (is_repository && !borrow_repository(folder, own, err)))
        return false;
    AUTO_STRLIST StrList env = {0};
    strlist_addf(&env, "GIT_INDEX_FILE=%s/index", own);
    strlist_addf(&env, is_repository ? "GIT_OBJECT_DIRECTORY=%s/objects" : "GIT_DIR=%s", own);
    if (!run_git(folder, &env, GIT("-c", "core.splitIndex=false", "--work-tree=.", "add", "--all"),
                 err))
        return false;
    AUTO_FREE char *tree =
        ask_git(folder, &env, GIT("-c", "core.splitIndex=false", "write-tree"), err);
    out->id = tree ? ask_git(own, &in_own,
                             GIT("-c", "user.name=convoy", "-c", "user.email=convoy@localhost",
                                 "commit-tree", "--no-gpg-sign", "-m", "Uncommitted work", tree),
                             err)
                   : NULL;
    out->url = xasprintf(FILE_SCHEME "%s", own);
    out->label = xstrdup("uncommitted work");
    return out->id && run_git(own, &in_own, GIT("update-ref", "refs/heads/work", out->id), err);
}

bool local_resolve(const char *folder, const char *name, Revision *out, Err *err)
{
    AUTO_FREE char *commit = xasprintf("%s^{commit}", name);
    out->id = ask_git(folder, NULL,
                      GIT("rev-parse", "--quiet", "--verify", "--end-of-options", commit), err);
    if (!out->id)
        return err_input(err, "the repository has no commit \"%s\"; a shallow clone may lack it",
                         name);
    out->label =
        str_starts(out->id, name) ? xstrndup(out->id, 7) : xasprintf("%s@%.7s", name, out->id);
    return true;
}

char *local_export(const char *folder, const Revision *revision, const char *scratch, Err *err)
{
    AUTO_FREE char *dir = dir_make_temp(scratch, err);
    if (!dir)
        return NULL;
    AUTO_STRLIST StrList env = {0};
    strlist_addf(&env, "GIT_INDEX_FILE=%s.index", dir);
    strlist_addf(&env, "GIT_WORK_TREE=%s", dir);
    strlist_add(&env, "GIT_LFS_SKIP_SMUDGE=1");
    if (revision->url)
        strlist_addf(&env, "GIT_DIR=%s", revision->url + strlen(FILE_SCHEME));
    return run_git(folder, &env,
                   GIT("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c",
                       "core.autocrlf=false", "read-tree", "--no-recurse-submodules", "--reset",
                       "-u", revision->id),
                   err)
               ? realpath(dir, NULL)
               : NULL;
}

char *local_top(const char *folder, Err *err)
{
    char *top = ask_git(folder, NULL, GIT("rev-parse", "--show-toplevel"), err);
    if (!top)
        err->kind = ERR_INPUT;
    return top;
}

void local_remotes(const char *folder, StrList *out)
{
    Err has_none;
    AUTO_FREE char *lines =
        ask_git(folder, NULL, GIT("config", "--get-regexp", "^remote\\..*\\.url$"), &has_none);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));)
        if (strchr(line, ' '))
            strlist_add(out, strchr(line, ' ') + 1);
}
