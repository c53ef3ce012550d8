#include "source/files/trail.h"

#include "io/file.h"
#include "io/loop.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PATHS_BETWEEN_PAUSES = 500, MAX_LINK_DEPTH = 40 };

static LIST_HEAD(, Trail) trails;

void trail_begin(Trail *trail)
{
    *trail = (Trail){.task = task_current()};
    LIST_INSERT_HEAD(&trails, trail, link);
}

void trail_end(Trail *trail)
{
    LIST_REMOVE(trail, link);
    map_free(&trail->paths);
    free(trail->checkouts);
}

Trail *trail_current(void)
{
    Trail *trail;
    LIST_FOREACH (trail, &trails, link)
        if (trail->task == task_current())
            break;
    return trail;
}

void trail_note(const char *path)
{
    Trail *trail = trail_current();
    if (trail)
        map_put(&trail->paths, path, trail);
}

static void note_link(Trail *trail, const char *path, int depth)
{
    if (map_put(&trail->paths, path, trail) || depth == MAX_LINK_DEPTH)
        return;
    AUTO_FREE char *target = xcalloc(PATH_MAX + 1, 1);
    if (readlink(path, target, PATH_MAX) < 0)
        return;
    AUTO_FREE char *at = target[0] == '/' ? xstrdup("/") : path_dir(path);
    for (char *rest = target, *name; at && (name = strsep(&rest, "/"));) {
        AUTO_FREE char *next = path_join(at, name);
        struct stat info;
        if (lstat(next, &info) == 0 && S_ISLNK(info.st_mode))
            note_link(trail, next, depth + 1);
        free(at);
        at = realpath(next, NULL);
        if (at)
            map_put(&trail->paths, at, trail);
    }
}

void trail_note_link(const char *path)
{
    Trail *trail = trail_current();
    if (trail)
        note_link(trail, path, 0);
}

void trail_list(const char *root, StrList *files, StrList *folders)
{
    const Trail *trail = trail_current();
    AUTO_FREE char *prefix = xasprintf("%s/", root);
    if (!trail)
        return;
    strlist_add(folders, ".");
    MAP_EACH (&trail->paths, entry) {
        struct stat info;
        if (str_starts(entry->key, prefix) && lstat(entry->key, &info) == 0)
            strlist_add(S_ISDIR(info.st_mode) ? folders : files, entry->key + strlen(prefix));
    }
    strlist_sort(files);
    strlist_sort(folders);
}

bool trail_check(const Trail *trail, const Seal *seal, Err *err)
{
    AUTO_FREE const char **paths = NULL;
    size_t count = 0;
    MAP_EACH (&trail->paths, entry)
        if (seal_covers(seal, entry->key))
            *ARRAY_PUSH(paths, count) = entry->key;
    for (size_t i = 0; i < count; i++)
        if (((i + 1) % PATHS_BETWEEN_PAUSES == 0 && !loop_let_others_run(err)) ||
            !seal_check_entry(seal, paths[i], err))
            return false;
    return seal_check_entry(seal, seal->dir, err);
}

bool trail_check_copy(const Seal *seal, Err *err)
{
    if (seal_check_all(seal, err))
        return true;
    Trail *trail = trail_current();
    if (trail && err->kind != ERR_CANCELLED)
        trail->damaged = true;
    return false;
}
