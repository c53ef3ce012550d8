#include "source/files/trail.h"

#include "io/file.h"
#include "io/loop.h"
#include "source/files/entry.h"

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
    MAP_EACH (&trail->paths, entry)
        trail_note_use(entry->key, *(const TrailUse *)entry->value);
    if (trail->doubted)
        trail_doubt();
    if (trail->failure)
        trail_fail(trail->failure);
    free(trail->failure);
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

/* False if it was noted before. */
static bool note(Trail *trail, const char *path, TrailUse use)
{
    static const TrailUse uses[] = {[TRAIL_LOOKED] = TRAIL_LOOKED, [TRAIL_READ] = TRAIL_READ};
    const TrailUse *before = map_get(&trail->paths, path);
    if (!before || *before < use)
        map_put(&trail->paths, path, (void *)&uses[use]);
    return !before;
}

void trail_note_use(const char *path, TrailUse use)
{
    Trail *trail = trail_current();
    if (trail)
        note(trail, path, use);
}

void trail_note(const char *path)
{
    trail_note_use(path, TRAIL_LOOKED);
}

void trail_doubt(void)
{
    Trail *trail = trail_current();
    if (trail)
        trail->doubted = true;
}

bool trail_fail(const Err *err)
{
    Trail *trail = trail_current();
    if (trail && !trail->failure) {
        trail->failure = NEW(Err);
        *trail->failure = *err;
    }
    return false;
}

static void note_link(Trail *trail, const char *path, int depth)
{
    if (!note(trail, path, TRAIL_LOOKED) || depth == MAX_LINK_DEPTH)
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
            note(trail, at, TRAIL_LOOKED);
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
    AUTO_STRLIST StrList paths = map_keys(&trail->paths);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        bool is_below = str_starts(path, prefix) && !str_eq(path, prefix);
        EntryType type = is_below ? entry_type(path) : ENTRY_MISSING;
        if (type != ENTRY_MISSING)
            strlist_add(type == ENTRY_FOLDER ? folders : files, path + strlen(prefix));
    }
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
