#include "io/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail(Err *err, const char *path)
{
    return err_set(err, "%s: %s", path, strerror(errno));
}

bool file_read(const char *path, size_t limit, Buf *out, Err *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return err_input(err, "%s: %s", path, strerror(errno));
    struct stat info = {0};
    fstat(fd, &info);
    size_t start = out->len, step = (size_t)MAX(info.st_size + 1, 4096);
    bool too_large = (size_t)info.st_size > limit;
    ssize_t got = 0;
    while (!too_large) {
        char *room = buf_reserve(out, out->len == start ? step : 1);
        got = read(fd, room, out->capacity - out->len - 1);
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            break;
        buf_resize(out, out->len + (size_t)got);
        too_large = out->len - start > limit;
    }
    int cause = errno;
    close(fd);
    if (too_large)
        return err_input(err, "%s: larger than the limit of %zu KiB", path, limit / KIB);
    return got == 0 || err_input(err, "%s: %s", path, strerror(cause));
}

bool file_write(const char *path, const void *bytes, size_t len, Err *err)
{
    AUTO_FREE char *temporary = xasprintf("%s.XXXXXX", path);
    int fd = mkostemp(temporary, O_CLOEXEC);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    if (!file)
        return fail(err, path);
    bool written = len == 0 || fwrite(bytes, len, 1, file) == 1;
    if (fclose(file) == 0 && written && rename(temporary, path) == 0)
        return true;
    fail(err, path);
    unlink(temporary);
    return false;
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool file_is_dir(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

bool dir_holds(const char *path, const char *name)
{
    AUTO_FREE char *entry = path_join(path, name);
    return *path && file_exists(entry);
}

bool dir_list(const char *path, StrList *names, Err *err)
{
    DIR *dir = opendir(path);
    if (!dir)
        return fail(err, path);
    const struct dirent *entry;
    for (errno = 0; (entry = readdir(dir)); errno = 0)
        if (!str_eq(entry->d_name, ".") && !str_eq(entry->d_name, ".."))
            strlist_add(names, entry->d_name);
    /* Half a listing would read as files that were removed. */
    bool whole = errno == 0 || fail(err, path);
    closedir(dir);
    strlist_sort(names);
    return whole;
}

bool dir_make(const char *path, Err *err)
{
    AUTO_FREE char *partial = xasprintf("%s/", path);
    for (char *slash = partial; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(partial, 0700) != 0 && !file_is_dir(partial))
            return fail(err, partial);
    }
    return true;
}

char *dir_make_temp(const char *parent, Err *err)
{
    parent = parent ? parent : str_or(getenv("TMPDIR"), "/tmp");
    AUTO_FREE char *path = path_join(parent, "convoy-XXXXXX");
    if (mkdtemp(path))
        return TAKE(path);
    fail(err, parent);
    return NULL;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk)
{
    (void)info, (void)type, (void)walk;
    remove(path);
    return 0;
}

void dir_remove(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

char *path_join(const char *dir, const char *name)
{
    if (name[0] == '/' || str_empty(dir))
        return xasprintf("%s", name);
    return xasprintf("%s%s%s", dir, str_ends(dir, "/") ? "" : "/", name);
}

char *path_dir(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? xstrndup(path, MAX((size_t)(slash - path), 1)) : xstrndup(".", 1);
}
