#include "source/files/entry.h"

#include "io/file.h"
#include "source/files/mount.h"
#include "source/files/trail.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

/* Where a path has led in a mount. */
typedef struct {
    Mount *mount;
    Buf path; /* from its top */
    EntryType type;
} Spot;

static void spot_free(Spot *spot)
{
    buf_free(&spot->path);
}

static void note(const Spot *spot, TrailUse use)
{
    AUTO_FREE char *whole = xasprintf("%s/%s", spot->mount->root, buf_text(&spot->path));
    trail_note_use(whole, use);
}

static bool look_here(Spot *spot, Err *err)
{
    ContentId id;
    note(spot, TRAIL_LOOKED);
    return spot->mount->ops->look(spot->mount, buf_text(&spot->path), &spot->type, &id, err) ||
           trail_fail(err);
}

static bool read_here(const Spot *spot, size_t limit, Buf *out, Err *err)
{
    note(spot, TRAIL_READ);
    return spot->mount->ops->read(spot->mount, buf_text(&spot->path), limit, out, err) ||
           (err->kind != ERR_INPUT && trail_fail(err));
}

static void go_up(Spot *spot)
{
    const char *path = buf_text(&spot->path), *slash = strrchr(path, '/');
    spot->type = *path ? ENTRY_FOLDER : ENTRY_MISSING;
    buf_resize(&spot->path, slash ? (size_t)(slash - path) : 0);
}

/* As the kernel would, but what lies outside the mount is missing. */
static bool follow(Spot *spot, const char *path, bool through_last, Err *err)
{
    AUTO_FREE char *names = xstrdup(path);
    spot->type = ENTRY_FOLDER;
    int links = 0;
    for (char *rest = names, *name; spot->type != ENTRY_MISSING && (name = strsep(&rest, "/"));) {
        if (spot->type != ENTRY_FOLDER) {
            spot->type = ENTRY_MISSING;
        } else if (str_eq(name, "..")) {
            go_up(spot);
        } else if (*name && !str_eq(name, ".")) {
            buf_adds(&spot->path, spot->path.len ? "/" : "");
            buf_adds(&spot->path, name);
            if (!look_here(spot, err))
                return false;
        }
        if (spot->type != ENTRY_LINK || !(rest || through_last))
            continue;
        AUTO_BUF Buf target = {0};
        if (!read_here(spot, PATH_MAX, &target, err))
            return false;
        go_up(spot);
        if (++links > MOST_LINKS || !target.len || target.data[0] == '/')
            spot->type = ENTRY_MISSING;
        rest = xasprintf("%s%s%s", buf_text(&target), rest ? "/" : "", str_or(rest, ""));
        free(names);
        names = rest;
    }
    return true;
}

bool entry_look(const char *path, EntryType *out, Err *err)
{
    const char *below;
    CLEANUP(spot_free) Spot spot = {.mount = mount_of(path, &below)};
    if (spot.mount) {
        bool ok = follow(&spot, below, false, err);
        *out = spot.type;
        errno = ENOENT;
        return ok;
    }
    struct stat info;
    *out = lstat(path, &info) != 0 ? ENTRY_MISSING
           : S_ISREG(info.st_mode) ? ENTRY_FILE
           : S_ISDIR(info.st_mode) ? ENTRY_FOLDER
           : S_ISLNK(info.st_mode) ? ENTRY_LINK
                                   : ENTRY_OTHER;
    return true;
}

EntryType entry_type(const char *path)
{
    EntryType type;
    Err on_the_trail;
    return entry_look(path, &type, &on_the_trail) ? type : ENTRY_OTHER;
}

char *entry_resolve(const char *path)
{
    const char *below;
    CLEANUP(spot_free) Spot spot = {.mount = mount_of(path, &below)};
    Err on_the_trail;
    if (!spot.mount)
        return realpath(path, NULL);
    if (follow(&spot, below, true, &on_the_trail) && spot.type != ENTRY_MISSING)
        return xasprintf("%s%s%s", spot.mount->root, spot.path.len ? "/" : "",
                         buf_text(&spot.path));
    errno = ENOENT;
    return NULL;
}

EntryType entry_target_type(const char *path)
{
    AUTO_FREE char *target = entry_resolve(path);
    return target ? entry_type(target) : ENTRY_MISSING;
}

static bool find(Spot *spot, const char *path, const char *below, EntryType wanted, Err *err)
{
    if (!follow(spot, below, wanted != ENTRY_LINK, err))
        return false;
    return spot->type == wanted || err_input(err, "%s: %s", path,
                                             strerror(spot->type == ENTRY_MISSING  ? ENOENT
                                                      : spot->type == ENTRY_FOLDER ? EISDIR
                                                                                   : ENOTDIR));
}

bool entry_read_link(const char *path, Buf *out, Err *err)
{
    const char *below;
    CLEANUP(spot_free) Spot spot = {.mount = mount_of(path, &below)};
    if (spot.mount)
        return find(&spot, path, below, ENTRY_LINK, err) && read_here(&spot, PATH_MAX, out, err);
    ssize_t len = readlink(path, buf_reserve(out, PATH_MAX), PATH_MAX);
    if (len < 0)
        return err_set(err, "%s: %s", path, strerror(errno));
    buf_resize(out, out->len + (size_t)len);
    return true;
}

bool entry_list(const char *path, StrList *names, Err *err)
{
    const char *below;
    CLEANUP(spot_free) Spot spot = {.mount = mount_of(path, &below)};
    if (!spot.mount)
        return dir_list(path, names, err);
    if (!find(&spot, path, below, ENTRY_FOLDER, err))
        return false;
    note(&spot, TRAIL_READ);
    return spot.mount->ops->list(spot.mount, buf_text(&spot.path), names, err) || trail_fail(err);
}

bool entry_read(const char *path, size_t limit, Buf *out, Err *err)
{
    const char *below;
    CLEANUP(spot_free) Spot spot = {.mount = mount_of(path, &below)};
    if (!spot.mount)
        return file_read(path, limit, out, err);
    return find(&spot, path, below, ENTRY_FILE, err) &&
           (read_here(&spot, limit, out, err) || err_wrap(err, "%s", path));
}
