#include "source/cache_dir.h"

#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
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
    int lock = mkdtemp(path) ? lock_dir(path, 0) : -1;
    if (lock < 0)
        err_set(err, "%s: %s", parent, strerror(errno));
    else
        *out = (CacheDir){TAKE(path), lock};
    close(parent_lock);
    return lock >= 0;
}

void cache_dir_close(CacheDir *dir)
{
    dir_remove(dir->path);
    close(dir->lock);
    free(TAKE(dir->path));
}
