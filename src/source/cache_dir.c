#include "source/cache_dir.h"

#include "base/log.h"
#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define TEMPLATE_PREFIX "convoy-sources-"

/* A descriptor that holds the lock until it is closed, or -1. */
static int lock_dir(const char *path, int flags)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || flock(fd, LOCK_EX | flags) == 0)
        return fd;
    close(fd);
    return -1;
}

static void remove_abandoned(const char *parent)
{
    AUTO_STRLIST StrList names = {0};
    Err ignored;
    dir_list(parent, &names, &ignored);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(parent, names.items[i]);
        int lock = str_starts(names.items[i], TEMPLATE_PREFIX) ? lock_dir(path, LOCK_NB) : -1;
        if (lock >= 0) {
            dir_remove(path);
            close(lock);
        }
    }
}

bool cache_dir_open(const char *parent, CacheDir *out, Err *err)
{
    if (!dir_make(parent, err))
        return false;
    AUTO_FREE char *real = realpath(parent, NULL);
    /* Held so that nobody takes a folder for abandoned between its making and its locking. */
    int parent_lock = real ? lock_dir(real, 0) : -1;
    if (parent_lock < 0)
        return err_set(err, "%s: %s", parent, strerror(errno));
    remove_abandoned(real);
    AUTO_FREE char *path = path_join(real, TEMPLATE_PREFIX "XXXXXX");
    struct stat info;
    int lock = fstat(parent_lock, &info) == 0 && mkdtemp(path) ? lock_dir(path, 0) : -1;
    if (lock < 0) {
        err_set(err, "%s: %s", parent, strerror(errno));
    } else {
        *out = (CacheDir){.lock = lock, .parent_owner = info.st_uid};
        snprintf(out->path, sizeof out->path, "%s", path);
    }
    close(parent_lock);
    return lock >= 0;
}

bool cache_dir_restore(CacheDir *dir, Err *err)
{
    struct stat held, found;
    if (fstat(dir->lock, &held) == 0 && lstat(dir->path, &found) == 0 &&
        held.st_dev == found.st_dev && held.st_ino == found.st_ino)
        return true;
    AUTO_FREE char *parent = path_dir(dir->path);
    if (!dir_make(parent, err))
        return err_wrap(err, "source cache");
    /* In /tmp, anyone can take a name that has become free. */
    if (lstat(parent, &found) == 0 && found.st_uid != dir->parent_owner &&
        found.st_uid != geteuid())
        return err_set(err, "source cache: %s now belongs to another user", parent);
    int old_lock = dir->lock;
    if (!cache_dir_open(parent, dir, err))
        return err_wrap(err, "source cache");
    close(old_lock);
    log_warn("the cache's folder was removed; it is now %s", dir->path);
    return true;
}

void cache_dir_close(CacheDir *dir)
{
    dir_remove(dir->path);
    close(dir->lock);
}
