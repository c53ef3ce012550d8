#include "source/files/seal.h"

#include "io/file.h"
#include "io/loop.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

enum { ENTRIES_BETWEEN_PAUSES = 500, COARSEST_FILE_CLOCK_SECONDS = 2 };

/* A step of FNV-1a. */
static uint64_t hash_more(uint64_t hash, uint64_t value)
{
    return (hash ^ value) * 0x100000001b3U;
}

/* No program can set ctime, so a change shows even if size and mtime are put back. */
static uint64_t stamp_of(const char *path, const struct stat *info)
{
    int64_t facts[] = {info->st_mode,         info->st_size,        info->st_mtim.tv_sec,
                       info->st_mtim.tv_nsec, info->st_ctim.tv_sec, info->st_ctim.tv_nsec};
    uint64_t hash = 0xcbf29ce484222325U;
    for (; *path; path++)
        hash = hash_more(hash, (unsigned char)*path);
    for (size_t i = 0; i < COUNT(facts); i++)
        hash = hash_more(hash, (uint64_t)facts[i]);
    return hash;
}

static int compare_stamps(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static bool changed(const Seal *seal, const char *path, Err *err)
{
    const char *inner = path + strlen(seal->dir);
    return err_set(err, "%s was changed or removed in the disk cache",
                   *inner ? inner + 1 : "the top folder");
}

typedef bool EntryFn(void *context, const char *path, bool *is_dir, Err *err);

/* A list of folders in place of recursion, as a commit may nest deeper than a task's stack. */
static bool each_entry(const char *top, EntryFn *visit, void *context, Err *err)
{
    AUTO_STRLIST StrList dirs = {0};
    bool is_dir = false;
    if (!visit(context, top, &is_dir, err))
        return false;
    strlist_add(&dirs, top);
    size_t visited = 0;
    for (size_t i = 0; i < dirs.count; i++) {
        AUTO_STRLIST StrList names = {0};
        if (!dir_list(dirs.items[i], &names, err))
            return false;
        for (size_t k = 0; k < names.count; k++) {
            AUTO_FREE char *path = path_join(dirs.items[i], names.items[k]);
            if ((++visited % ENTRIES_BETWEEN_PAUSES == 0 && !loop_let_others_run(err)) ||
                !visit(context, path, &is_dir, err))
                return false;
            if (is_dir)
                strlist_add(&dirs, path);
        }
    }
    return true;
}

static bool add_entry(void *context, const char *path, bool *is_dir, Err *err)
{
    Seal *seal = context;
    struct stat info;
    /* Dated back, or a write in the same tick of the file system's clock would not show. */
    struct timespec times[] = {
        {.tv_nsec = UTIME_OMIT},
        {.tv_sec = clock_local() / SECOND - 2 * COARSEST_FILE_CLOCK_SECONDS}};
    utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW);
    *is_dir = false;
    if (lstat(path, &info) != 0)
        return errno == ENAMETOOLONG ? err_input(err, "a path is too long")
                                     : changed(seal, path, err);
    *ARRAY_PUSH(seal->stamps, seal->count) = stamp_of(path, &info);
    *is_dir = S_ISDIR(info.st_mode);
    if (!*is_dir) {
        seal->files.count++;
        seal->files.bytes += (size_t)info.st_size;
    }
    return true;
}

bool seal_make(const char *dir, Seal *out, Err *err)
{
    *out = (Seal){.dir = xstrdup(dir)};
    if (!each_entry(dir, add_entry, out, err))
        return false;
    qsort(out->stamps, out->count, sizeof *out->stamps, compare_stamps);
    return true;
}

bool seal_covers(const Seal *seal, const char *path)
{
    if (!seal->dir || !str_starts(path, seal->dir))
        return false;
    char next = path[strlen(seal->dir)];
    return next == '/' || next == '\0';
}

static bool check_entry(void *context, const char *path, bool *is_dir, Err *err)
{
    const Seal *seal = context;
    struct stat info;
    if (lstat(path, &info) != 0)
        return changed(seal, path, err);
    *is_dir = S_ISDIR(info.st_mode);
    uint64_t stamp = stamp_of(path, &info);
    return bsearch(&stamp, seal->stamps, seal->count, sizeof stamp, compare_stamps) ||
           changed(seal, path, err);
}

bool seal_check_entry(const Seal *seal, const char *path, Err *err)
{
    bool is_dir;
    return check_entry((Seal *)seal, path, &is_dir, err);
}

bool seal_check_all(const Seal *seal, Err *err)
{
    return each_entry(seal->dir, check_entry, (Seal *)seal, err);
}

void seal_free(Seal *seal)
{
    free(seal->dir);
    free(seal->stamps);
    *seal = (Seal){0};
}
