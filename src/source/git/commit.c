#include "source/git/commit.h"

typedef struct {
    const GitCommit *commit; /* that has it; NULL for a submodule that is left empty */
    EntryType type;
    ContentId id;
    bool is_unknown; /* a submodule without a URL */
} Place;

static const GitFolder *open_folder(const Place *place, const char *path, Err *err)
{
    static const GitFolder empty;
    if (place->is_unknown) {
        err_input(err, "%s: it is in a submodule, and the commit has no .gitmodules", path);
        return NULL;
    }
    return place->commit ? mirror_folder(place->commit->mirror, &place->id, err) : &empty;
}

static bool find(const GitCommit *commit, const char *path, Place *out, Err *err)
{
    *out = (Place){commit, ENTRY_FOLDER, commit->top, false};
    const char *in_commit = path;
    for (const char *at = path, *end; *at && out->type != ENTRY_MISSING; at = end + (*end != 0)) {
        end = strchrnul(at, '/');
        if (out->type != ENTRY_FOLDER) {
            *out = (Place){0};
            break;
        }
        const GitFolder *folder = open_folder(out, path, err);
        if (!folder)
            return false;
        AUTO_FREE char *name = xstrndup(at, (size_t)(end - at));
        const GitEntry *entry = git_folder_find(folder, name);
        out->type = entry ? entry->type : ENTRY_MISSING;
        out->id = entry ? git_entry_id(folder, entry) : (ContentId){""};
        if (!entry || !entry->is_submodule || !out->commit)
            continue;
        AUTO_FREE char *key = xstrndup(in_commit, (size_t)(end - in_commit));
        out->is_unknown = !out->commit->knows_modules;
        out->commit = map_get(&out->commit->submodules, key);
        out->id = out->commit ? out->commit->top : out->id;
        in_commit = end + 1;
    }
    return true;
}

static bool look(Mount *mount, const char *path, EntryType *type, ContentId *id, Err *err)
{
    Place place;
    bool ok = find((GitCommit *)mount, path, &place, err);
    *type = place.type;
    *id = place.id;
    return ok;
}

static bool list(Mount *mount, const char *path, StrList *names, Err *err)
{
    Place place;
    const GitFolder *folder =
        find((GitCommit *)mount, path, &place, err) ? open_folder(&place, path, err) : NULL;
    for (size_t i = 0; folder && i < folder->count; i++)
        strlist_add(names, folder->entries[i].name);
    return folder != NULL;
}

static bool read_file(Mount *mount, const char *path, size_t limit, Buf *out, Err *err)
{
    Place place;
    if (!find((GitCommit *)mount, path, &place, err))
        return false;
    return place.commit ? mirror_read(place.commit->mirror, &place.id, limit, out, err)
                        : err_input(err, "it is no file");
}

static bool is_whole(const Mount *mount)
{
    const GitCommit *commit = (const GitCommit *)mount;
    MAP_EACH (&commit->submodules, slot)
        if (!is_whole(slot->value))
            return false;
    return mirror_is_whole(commit->mirror);
}

static void release(Mount *mount)
{
    GitCommit *commit = (GitCommit *)mount;
    MAP_FREE_VALUES(&commit->submodules, mount_close);
    mirror_release(commit->mirror);
    json_decref(commit->about);
    free(commit);
}

GitCommit *git_commit_new(Mirror *mirror, const ContentId *top)
{
    static const MountOps ops = {look, list, read_file, is_whole, release};
    GitCommit *commit = NEW(GitCommit);
    *commit = (GitCommit){.mount.ops = &ops, .mirror = mirror, .top = *top};
    return commit;
}

size_t git_commit_bytes(const GitCommit *commit)
{
    size_t bytes = mirror_bytes(commit->mirror);
    MAP_EACH (&commit->submodules, slot)
        bytes += git_commit_bytes(slot->value);
    return bytes;
}
