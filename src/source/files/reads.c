/* A note is its TrailUse, the digest of the answer, the id of a folder, and the path with a NUL. A
 * folder's path ends in a slash, so that all that is in it follows it. */
#include "source/files/reads.h"

enum { DIGITS = 24, PATH_AT = 1 + 2 * DIGITS };

typedef struct {
    EntryType type;
    ContentId id;
} Found;

static bool digest_answer(Mount *mount, const char *path, const Found *found, TrailUse use,
                          Digest *out, Err *err)
{
    *out = digest_of((char[]){(char)found->type}, 1);
    AUTO_STRLIST StrList names = {0};
    if (use == TRAIL_READ && found->type != ENTRY_FOLDER)
        digest_add_text(out, found->id.hex);
    else if (use == TRAIL_READ && !mount->ops->list(mount, path, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++)
        digest_add_text(out, names.items[i]);
    return true;
}

static int compare_notes(const void *left, const void *right)
{
    return strcmp(*(char *const *)left + PATH_AT, *(char *const *)right + PATH_AT);
}

bool reads_write(const Trail *trail, Mount *mount, Buf *out, Err *err)
{
    AUTO_FREE char *prefix = xasprintf("%s/", mount->root);
    AUTO_STRLIST StrList paths = map_keys(&trail->paths);
    AUTO_STRLIST StrList notes = {0};
    for (size_t i = 0; i < paths.count; i++) {
        if (!str_starts(paths.items[i], prefix))
            continue;
        const char *path = paths.items[i] + strlen(prefix);
        TrailUse use = *(const TrailUse *)map_get(&trail->paths, paths.items[i]);
        Found found;
        Digest answer;
        if (!mount->ops->look(mount, path, &found.type, &found.id, err) ||
            !digest_answer(mount, path, &found, use, &answer, err))
            return false;
        bool is_folder = found.type == ENTRY_FOLDER;
        strlist_addf(&notes, "%d%.*s%-*.*s%s%s", use, DIGITS, answer.hex, DIGITS, DIGITS,
                     is_folder ? found.id.hex : "", path, is_folder && *path ? "/" : "");
    }
    if (notes.count)
        qsort(notes.items, notes.count, sizeof *notes.items, compare_notes);
    for (size_t i = 0; i < notes.count; i++)
        buf_add(out, notes.items[i], strlen(notes.items[i]) + 1);
    return true;
}

bool reads_hold(const char *reads, size_t len, Mount *mount)
{
    if (len && reads[len - 1])
        return false;
    const char *same_folder = NULL;
    for (const char *note = reads; note < reads + len; note += strlen(note) + 1) {
        if (strlen(note) < PATH_AT)
            return false;
        const char *noted = note + PATH_AT;
        if (same_folder && str_starts(noted, same_folder))
            continue;
        AUTO_FREE char *path = xstrndup(noted, strlen(noted) - str_ends(noted, "/"));
        Found found;
        Digest answer;
        Err err;
        if (!mount->ops->look(mount, path, &found.type, &found.id, &err))
            return false;
        if (found.type == ENTRY_FOLDER && strncmp(note + 1 + DIGITS, found.id.hex, DIGITS) == 0)
            same_folder = noted;
        else if (!digest_answer(mount, path, &found, (TrailUse)(*note - '0'), &answer, &err) ||
                 strncmp(note + 1, answer.hex, DIGITS) != 0)
            return false;
    }
    return true;
}
