#include "source/git/mirror.h"

#include "io/file.h"
#include "source/git/objects.h"
#include "source/git/refs.h"
#include "source/git/run.h"

#include <sys/stat.h>

#define FETCH_TIMEOUT (10 * MINUTE)
#define FOLDER_MAX_BYTES (64 * MIB)
#define KEPT_FOLDER_BYTES (512 * KIB)
/* Each fetch adds a pack, and git opens them all. */
enum { MOST_FETCHES = 200 };
#define LEAST_GROWTH (32 * MIB)

struct Mirror {
    size_t holders;
    char *dir;
    GitObjects *objects;
    size_t fetches, bytes, first_bytes;
    bool is_spent, is_damaged; /* either way, nothing more is fetched into it */
    bool refuses_filters;      /* its server */
    Map folders;               /* by id: the last that were read */
    size_t folder_bytes;
};

void mirror_release(Mirror *mirror)
{
    if (!mirror || --mirror->holders > 0)
        return;
    git_objects_close(mirror->objects);
    MAP_FREE_VALUES(&mirror->folders, git_folder_free);
    dir_remove(mirror->dir);
    free(mirror->dir);
    free(mirror);
}

static Mirror *mirror_new(const FetchJob *job, const char *commit, Err *err)
{
    char *dir = dir_make_temp(job->home, err);
    if (!dir)
        return NULL;
    Mirror *mirror = NEW(Mirror);
    *mirror = (Mirror){.holders = 1, .dir = dir, .objects = git_objects_open(dir)};
    const char *format = strlen(commit) == 64 ? "--object-format=sha256" : "--object-format=sha1";
    if (git_run(job, dir, GIT("init", "--quiet", "--bare", "--template=", format), MINUTE, NULL,
                NULL, err))
        return mirror;
    mirror_release(mirror);
    return NULL;
}

/* Newer versions of git copy all that is in other packs when they first fetch as a partial clone.
 */
static void mark_as_promised(const char *pack)
{
    AUTO_FREE char *mark = xasprintf("%.*spromisor", (int)(strlen(pack) - strlen("pack")), pack);
    Err only_slower;
    file_write(mark, "", 0, &only_slower);
}

static void take_packs(Mirror *mirror)
{
    AUTO_FREE char *packs = path_join(mirror->dir, "objects/pack");
    AUTO_STRLIST StrList names = {0};
    Err none;
    dir_list(packs, &names, &none);
    mirror->bytes = 0;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(packs, names.items[i]);
        if (mirror->fetches == 0 && str_ends(path, ".pack"))
            mark_as_promised(path);
        struct stat info;
        mirror->bytes += stat(path, &info) == 0 ? (size_t)info.st_size + DISK_BYTES_PER_FILE : 0;
    }
    if (mirror->fetches++ == 0)
        mirror->first_bytes = mirror->bytes;
    mirror->is_spent =
        mirror->fetches == MOST_FETCHES || mirror->bytes > 2 * mirror->first_bytes + LEAST_GROWTH;
}

typedef enum { GOT_COMMIT, GOT_OTHERS, GOT_REFUSAL, GOT_NO_ANSWER } Outcome;

static Outcome fetch_into(Mirror *mirror, const FetchJob *job, const char *const *way,
                          const char *commit, ContentId *top, Err *err)
{
    bool refused;
    mirror->is_spent = true; /* a fetch that is killed leaves its locks */
    if (!git_run(job, mirror->dir, way, FETCH_TIMEOUT, NULL, &refused, err))
        return refused ? GOT_REFUSAL : GOT_NO_ANSWER;
    take_packs(mirror);
    AUTO_FREE char *name = xasprintf("%s^{commit}^{tree}", commit);
    AUTO_BUF Buf unused = {0};
    if (git_objects_read(mirror->objects, name, FOLDER_MAX_BYTES, top, &unused, err))
        return *top->hex ? GOT_COMMIT : GOT_OTHERS;
    mirror->is_spent = true;
    return GOT_NO_ANSWER;
}

/* Two walks through the whole tree would cost more than the change. The server spares its own if
 * the new commit's parent, which we mostly have, is within the depth. git spares ours in a partial
 * clone, here with a filter that leaves nothing out; mirror_read checks each object anyway. */
static Outcome fetch_change(Mirror *mirror, const FetchJob *job, const char *refspec,
                            const char *commit, ContentId *top, Err *err)
{
    AUTO_FREE char *url = xasprintf("remote.origin.url=%s", job->address.url);
    return fetch_into(mirror, job,
                      GIT("-c", url, "-c", "remote.origin.promisor=true", "-c",
                          "remote.origin.partialCloneFilter=blob:limit=1024g", "fetch", "--quiet",
                          "--no-tags", "--depth=2", "--", "origin", refspec),
                      commit, top, err);
}

/* Tries the cheapest way first. A server may refuse a hash that it does not advertise, a filter, or
 * any shallow fetch, and the ref may have moved since it was listed. */
Mirror *mirror_fetch(const FetchJob *job, Mirror *known, const Revision *revision, ContentId *top,
                     Err *err)
{
    const char *url = job->address.url;
    /* By this ref the next fetch tells the server what it has. */
    AUTO_FREE char *by_hash = xasprintf("+%s:refs/last", revision->id);
    const char *const *ways[] = {
        GIT("fetch", "--quiet", "--no-tags", "--depth=1", "--", url, by_hash),
        is_ref_name(revision->name) && !str_starts(revision->name, "+")
            ? GIT("fetch", "--quiet", "--no-tags", "--depth=50", "--", url, revision->name)
            : NULL,
        GIT("fetch", "--quiet", "--no-tags", "--", url, "+refs/heads/*:refs/heads/*",
            "+refs/tags/*:refs/tags/*"),
    };
    Outcome outcome = GOT_REFUSAL;
    if (known && !known->is_spent && mirror_is_whole(known)) {
        if (!known->refuses_filters)
            outcome = fetch_change(known, job, by_hash, revision->id, top, err);
        known->refuses_filters = outcome == GOT_REFUSAL;
        if (known->refuses_filters)
            outcome = fetch_into(known, job, ways[0], revision->id, top, err);
    }
    if (outcome == GOT_COMMIT) {
        known->holders++;
        return known;
    }
    for (size_t i = 0; outcome != GOT_NO_ANSWER && i < COUNT(ways); i++) {
        if (!ways[i])
            continue;
        Mirror *mirror = mirror_new(job, revision->id, err);
        outcome = mirror ? fetch_into(mirror, job, ways[i], revision->id, top, err) : GOT_NO_ANSWER;
        if (outcome == GOT_COMMIT)
            return mirror;
        mirror_release(mirror);
    }
    if (outcome == GOT_OTHERS)
        err_set(err, "no branch or tag leads to commit %s", revision->id);
    return NULL;
}

const char *mirror_dir(const Mirror *mirror)
{
    return mirror->dir;
}

size_t mirror_bytes(const Mirror *mirror)
{
    return mirror->bytes;
}

bool mirror_is_whole(const Mirror *mirror)
{
    return !mirror->is_damaged && file_is_dir(mirror->dir);
}

bool mirror_read(Mirror *mirror, const ContentId *id, size_t limit, Buf *out, Err *err)
{
    ContentId found;
    if (git_objects_read(mirror->objects, id->hex, limit, &found, out, err) &&
        (str_eq(found.hex, id->hex) || err_set(err, "a Git object is missing")))
        return true;
    if (err->kind != ERR_FAILED)
        return false;
    mirror->is_damaged = true;
    return err_wrap(err, "the repository was changed or removed in the disk cache");
}

const GitFolder *mirror_folder(Mirror *mirror, const ContentId *id, Err *err)
{
    AUTO_BUF Buf bytes = {0};
    if (!map_get(&mirror->folders, id->hex) &&
        !mirror_read(mirror, id, FOLDER_MAX_BYTES, &bytes, err))
        return NULL;
    GitFolder *folder = map_get(&mirror->folders, id->hex);
    if (folder || !(folder = git_folder_parse(&bytes, strlen(id->hex) / 2, err)))
        return folder;
    /* Large folders count less, or those that every path leads through would evict each other. */
    mirror->folder_bytes += MIN(folder->bytes.len, KEPT_FOLDER_BYTES / 8) + KIB / 4;
    if (mirror->folder_bytes > KEPT_FOLDER_BYTES) {
        MAP_FREE_VALUES(&mirror->folders, git_folder_free);
        mirror->folder_bytes = 0;
    }
    map_put(&mirror->folders, id->hex, folder);
    return folder;
}
