#include "source/graph/mirror.h"

#include "base/codec.h"
#include "graph/reply.h"
#include "io/file.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define INDEX_KIND "UpdateGraphMirror"

enum { INDEX_FORMAT = 1 };

typedef struct {
    char *path;
    const Graph *graph; /* or else: */
    const char *channel, *arch;
} MirrorFile;

typedef struct {
    MirrorFile *items;
    size_t count;
} MirrorFiles;

static void mirror_files_free(MirrorFiles *files)
{
    for (size_t i = 0; i < files->count; i++)
        free(files->items[i].path);
    free(files->items);
}

/* No part is empty or begins with a dot, so it stays below the folder. */
static bool is_mirror_path(const char *path)
{
    return (str_starts(path, "streams/") || str_starts(path, "channels/")) &&
           str_ends(path, ".json") && !str_contains(path, "/.") && !str_contains(path, "//");
}

static void plan_stream(const Stream *stream, MirrorFiles *out)
{
    for (size_t i = 0; i < stream->graph_count; i++) {
        const Graph *graph = &stream->graphs[i];
        char *path = graph->basearch ? xasprintf("streams/%s/%s/%s.json", stream->name,
                                                 graph->basearch, graph->oci ? "oci" : "checksum")
                                     : xasprintf("streams/%s/version.json", stream->name);
        *ARRAY_PUSH(out->items, out->count) = (MirrorFile){.path = path, .graph = graph};
    }
}

static void plan_channels(const OpenShiftGraph *graph, MirrorFiles *out)
{
    const StrList *channels = openshift_channels(graph), *arches = openshift_arches(graph);
    for (size_t i = 0; i < channels->count; i++)
        for (size_t k = 0; k < arches->count; k++)
            *ARRAY_PUSH(out->items, out->count) = (MirrorFile){
                .path = xasprintf("channels/%s/%s.json", channels->items[i], arches->items[k]),
                .channel = channels->items[i],
                .arch = arches->items[k]};
}

static bool plan(const GraphMirror *mirror, MirrorFiles *out, Err *err)
{
    for (size_t i = 0; mirror->streams && i < mirror->streams->count; i++)
        plan_stream(mirror->streams->streams[i], out);
    if (mirror->openshift)
        plan_channels(mirror->openshift, out);
    for (size_t i = 0; i < out->count; i++)
        if (!is_mirror_path(out->items[i].path))
            return err_input(err, "%s cannot be a file of a mirror", out->items[i].path);
    return true;
}

/* Adds the files of an earlier copy to out. */
static bool read_index(const char *dir, StrList *out, Err *err)
{
    AUTO_STRLIST StrList names = {0};
    if (!file_exists(dir))
        return true;
    if (!dir_list(dir, &names, err))
        return err_input(err, "%s", err->text);
    if (!names.count)
        return true;
    AUTO_FREE char *path = path_join(dir, GRAPH_MIRROR_INDEX);
    AUTO_BUF Buf text = {0};
    AUTO_JSON json_t *index =
        file_read(path, 64 * MIB, &text, err) ? json_parse(buf_text(&text), text.len, err) : NULL;
    if (!str_eq(json_str(index, "kind"), INDEX_KIND))
        return err_input(err, "%s is neither empty nor an earlier export", dir);
    if (json_int(index, "format", 0) != INDEX_FORMAT)
        return err_input(err, "%s: format: this convoy knows only %d", path, INDEX_FORMAT);
    const json_t *files = json_at(index, "files");
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *file = json_string_value(json_array_get(files, i));
        if (!is_mirror_path(file))
            return err_input(err, "%s: files[%zu]: not a file of a mirror", path, i);
        strlist_add(out, file);
    }
    return true;
}

/* Readable by a web server's user, and whole or not at all. */
static bool publish(const char *dir, const char *name, const Buf *bytes, Err *err)
{
    AUTO_FREE char *path = path_join(dir, name), *partial = xasprintf("%s.partial", path);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(path, 0755) != 0 && !file_is_dir(path))
            return err_set(err, "%s: %s", path, strerror(errno));
    }
    if (!file_write(partial, bytes->data, bytes->len, err))
        return false;
    if (chmod(partial, 0644) == 0 && rename(partial, path) == 0)
        return true;
    err_set(err, "%s: %s", path, strerror(errno));
    unlink(partial);
    return false;
}

static bool write_reply(const GraphMirror *mirror, const char *dir, const MirrorFile *file,
                        Err *err)
{
    AUTO_BUF Buf plain = {0}, packed = {0};
    if (file->graph) {
        AUTO_JSON json_t *reply = graph_reply(file->graph, mirror->wariness, mirror->at);
        json_write(reply, &plain);
    } else {
        openshift_reply(mirror->openshift, file->channel, file->arch, &plain);
    }
    gzip_compress(plain.data, plain.len, &packed);
    AUTO_FREE char *packed_name = xasprintf("%s.gz", file->path);
    return publish(dir, file->path, &plain, err) && publish(dir, packed_name, &packed, err);
}

static bool write_index(const char *dir, const json_t *index, Err *err)
{
    AUTO_BUF Buf text = {0};
    json_write(index, &text);
    buf_adds(&text, "\n");
    return publish(dir, GRAPH_MIRROR_INDEX, &text, err);
}

/* With the folders that this leaves empty. */
static bool remove_reply(const char *dir, const char *name, Err *err)
{
    AUTO_FREE char *path = path_join(dir, name), *packed = xasprintf("%s.gz", path);
    if ((unlink(packed) != 0 && errno != ENOENT) || (unlink(path) != 0 && errno != ENOENT))
        return err_set(err, "%s: %s", path, strerror(errno));
    for (char *slash; (slash = strrchr(path, '/')) > path + strlen(dir);) {
        *slash = '\0';
        rmdir(path);
    }
    return true;
}

json_t *graph_mirror_write(const GraphMirror *mirror, const char *dir, Err *err)
{
    CLEANUP(mirror_files_free) MirrorFiles files = {0};
    AUTO_STRLIST StrList earlier = {0};
    if (!plan(mirror, &files, err) || !read_index(dir, &earlier, err))
        return NULL;
    AUTO_JSON json_t *index =
        json_pack("{sssisssfs[]}", "kind", INDEX_KIND, "format", INDEX_FORMAT, "at",
                  time_text(mirror->at * SECOND).text, "wariness", mirror->wariness, "files");
    json_t *listed = json_at(index, "files");
    AUTO_MAP Map wanted = {0};
    for (size_t i = 0; i < files.count; i++) {
        json_array_append_new(listed, json_string(files.items[i].path));
        map_put(&wanted, files.items[i].path, &files);
    }
    /* In this order the index lists every file that may exist, wherever a run is cut short. */
    for (size_t i = 0; i < earlier.count; i++)
        if (!map_get(&wanted, earlier.items[i]) && !remove_reply(dir, earlier.items[i], err))
            return NULL;
    if (!write_index(dir, index, err))
        return NULL;
    for (size_t i = 0; i < files.count; i++)
        if (!write_reply(mirror, dir, &files.items[i], err))
            return NULL;
    return TAKE(index);
}
