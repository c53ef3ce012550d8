#include "source/graph/write.h"

#include "io/file.h"
#include "io/task.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK_POLL ((Millis)20)
#define LOCK_PATIENCE MINUTE

int graph_data_lock(const char *data_dir, Err *err)
{
    int fd = open(data_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0) {
        err_input(err, "%s: %s", data_dir, strerror(errno));
        return -1;
    }
    /* A file system without locks is no reason to refuse a pause. */
    for (Millis waited = 0; flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
         waited += LOCK_POLL) {
        if (waited < LOCK_PATIENCE && task_sleep(LOCK_POLL))
            continue;
        if (task_cancelled())
            err_cancelled(err);
        else
            err_set(err, "%s: another command is still editing it", data_dir);
        close(fd);
        return -1;
    }
    return fd;
}

static mode_t mode_of_new_file(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static bool fill(int fd, const char *target, const Buf *bytes)
{
    struct stat old;
    bool exists = stat(target, &old) == 0;
    /* Only root can keep another's ownership, but any member can keep the group. */
    if (exists && fchown(fd, old.st_uid, old.st_gid) != 0 && fchown(fd, (uid_t)-1, old.st_gid) != 0)
        errno = 0;
    if (fchmod(fd, exists ? old.st_mode & 0777 : mode_of_new_file()) != 0)
        return false;
    for (size_t done = 0; done < bytes->len;) {
        ssize_t written = write(fd, bytes->data + done, bytes->len - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(written, 0);
    }
    return fsync(fd) == 0;
}

static bool stage(const char *dir, const GraphWrite *file, StrList *targets, StrList *staged,
                  Err *err)
{
    AUTO_FREE char *path = path_join(dir, file->name), *real = realpath(path, NULL);
    const char *target = real ? real : path;
    AUTO_FREE char *parent = path_dir(target), *temporary = path_join(parent, ".convoy-XXXXXX");
    int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return err_set(err, "%s: %s", path, strerror(errno));
    strlist_add(targets, target);
    strlist_add(staged, temporary);
    bool ok = fill(fd, target, file->bytes) || err_set(err, "%s: %s", path, strerror(errno));
    close(fd);
    return ok;
}

bool graph_write_files(const char *dir, const GraphWrite *files, size_t count, Err *err)
{
    bool made = !file_is_dir(dir);
    if (made && mkdir(dir, 0777) != 0)
        return err_set(err, "%s: %s", dir, strerror(errno));
    AUTO_STRLIST StrList targets = {0}, staged = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = stage(dir, &files[i], &targets, &staged, err);
    for (size_t i = 0; i < staged.count; i++) {
        if (ok && rename(staged.items[i], targets.items[i]) != 0)
            ok = err_set(err, "%s: %s", targets.items[i], strerror(errno));
        if (!ok)
            unlink(staged.items[i]);
    }
    if (!ok && made)
        rmdir(dir);
    return ok;
}
