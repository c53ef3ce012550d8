#include "source/graph/openshift_folder.h"

#include "graph/openshift/openshift.h"
#include "io/file.h"
#include "source/files/entry.h"

#include <malloc.h>
#include <strings.h>
#include <sys/stat.h>

enum { MOST_FILES = 50000 };
#define MOST_BYTES (128 * MIB)

/* A block in a file with another ending would silently block nothing, so only notes are skipped. */
static bool list_yaml(const char *data_dir, const char *folder, StrList *paths, Err *err)
{
    AUTO_FREE char *dir = path_join(data_dir, folder);
    AUTO_STRLIST StrList names = {0};
    if (!entry_list(dir, &names, err))
        return err_input(err, "%s", err->text);
    if (names.count > MOST_FILES)
        return err_input(err, "%s: more than %d files", dir, MOST_FILES);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i], *ending = str_or(strrchr(name, '.'), "");
        if (name[0] == '.' || str_ends(name, "~") || str_eq(name, "OWNERS") ||
            str_starts(name, "README") || strcasecmp(ending, ".md") == 0)
            continue;
        if (strcasecmp(ending, ".yaml") != 0 && strcasecmp(ending, ".yml") != 0)
            return err_input(err, "%s/%s: not a .yaml file; rename or remove it", dir, name);
        strlist_addf(paths, "%s/%s", dir, name);
    }
    return true;
}

typedef struct {
    char *version, *metadata; /* the latter NULL if absent */
    StrList channels, blocks;
} Paths;

static void paths_free(Paths *paths)
{
    free(paths->version);
    free(paths->metadata);
    strlist_free(&paths->channels);
    strlist_free(&paths->blocks);
}

static bool is_there(const char *path)
{
    return entry_type(path) != ENTRY_MISSING;
}

/* Git keeps no empty folder, so blocked-edges may be absent. */
static bool find_paths(const char *data_dir, Paths *out, Err *err)
{
    out->version = path_join(data_dir, "version");
    AUTO_FREE char *metadata = path_join(data_dir, "raw/metadata.json");
    AUTO_FREE char *blocks = path_join(data_dir, "blocked-edges");
    if (is_there(metadata))
        out->metadata = TAKE(metadata);
    return list_yaml(data_dir, "channels", &out->channels, err) &&
           (!is_there(blocks) || list_yaml(data_dir, "blocked-edges", &out->blocks, err));
}

static bool read_file(const char *path, size_t *budget, OpenShiftFile *out, Err *err)
{
    EntryType type = entry_target_type(path);
    if (type != ENTRY_MISSING && type != ENTRY_FILE)
        return err_input(err, "%s: not a regular file", path);
    out->name = xstrdup(path);
    if (!entry_read(path, *budget, &out->bytes, err))
        return false;
    *budget -= out->bytes.len;
    /* There are thousands of small files, each read into a page or more. */
    out->bytes.capacity = out->bytes.len + 1;
    out->bytes.data = xreallocarray(out->bytes.data, out->bytes.capacity, 1);
    return true;
}

static bool read_each(const StrList *paths, size_t *budget, OpenShiftFile **files, size_t *count,
                      Err *err)
{
    for (size_t i = 0; i < paths->count; i++)
        if (!read_file(paths->items[i], budget, ARRAY_PUSH(*files, *count), err))
            return false;
    return true;
}

static bool read_files(const char *raw_graph, const char *data_dir, OpenShiftFiles *out, Err *err)
{
    CLEANUP(paths_free) Paths paths = {0};
    size_t budget = MOST_BYTES;
    return find_paths(data_dir, &paths, err) && read_file(raw_graph, &budget, &out->raw, err) &&
           read_file(paths.version, &budget, &out->version, err) &&
           (!paths.metadata || read_file(paths.metadata, &budget, &out->metadata, err)) &&
           read_each(&paths.channels, &budget, &out->channels, &out->channel_count, err) &&
           read_each(&paths.blocks, &budget, &out->blocks, &out->block_count, err);
}

OpenShiftGraph *openshift_load(const char *raw_graph, const char *data_dir, Err *err)
{
    OpenShiftFiles files = {0};
    OpenShiftGraph *graph =
        read_files(raw_graph, data_dir, &files, err) ? openshift_build(&files, err) : NULL;
    openshift_files_free(&files);
    /* Building takes several times the memory that the graph keeps. */
    malloc_trim(0);
    return graph;
}

static void stamp_file(Digest *stamp, const char *path)
{
    struct stat info = {0};
    /* A commit's files have no times, but their path tells it from other commits. */
    digest_add_text(stamp, path);
    if (path)
        stat(path, &info);
    int64_t facts[] = {(int64_t)info.st_ino, info.st_size,        info.st_mtim.tv_sec,
                       info.st_mtim.tv_nsec, info.st_ctim.tv_sec, info.st_ctim.tv_nsec};
    digest_add(stamp, facts, sizeof facts);
}

Digest openshift_stamp(const char *raw_graph, const char *data_dir)
{
    Digest stamp = {0};
    CLEANUP(paths_free) Paths paths = {0};
    Err err;
    if (!find_paths(data_dir, &paths, &err))
        digest_add_text(&stamp, err.text);
    stamp_file(&stamp, raw_graph);
    stamp_file(&stamp, paths.version);
    stamp_file(&stamp, paths.metadata);
    for (size_t i = 0; i < paths.channels.count; i++)
        stamp_file(&stamp, paths.channels.items[i]);
    for (size_t i = 0; i < paths.blocks.count; i++)
        stamp_file(&stamp, paths.blocks.items[i]);
    return stamp;
}
