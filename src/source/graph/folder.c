#include "source/graph/folder.h"

#include "base/codec.h"
#include "io/file.h"
#include "io/loop.h"
#include "source/files/tree.h"
#include "source/graph/signature.h"

#include <inttypes.h>
#include <strings.h>

/* Not for ever: a key may have a time from which it is valid. */
#define REFUSAL_MEMORY MINUTE
enum { MOST_PASSES = 5 };

static bool read_optional(const Node *dir, const char *name, size_t limit, Buf *out, bool *present,
                          Err *err)
{
    AUTO_NODE Node file = {0};
    *present = node_find_from(dir, name, &file, err);
    return *present ? node_read(&file, limit, out, err) : file.missing;
}

/* To pass over policy.yml would serve what its author believes to be paused. */
static bool is_near_miss(const char *name)
{
    for (size_t i = 0; i < STREAM_FILE_COUNT; i++)
        if (strcasecmp(name, stream_file_names[i]) == 0)
            return !str_eq(name, stream_file_names[i]);
    return strcasecmp(name, "policy.yml") == 0 || strcasecmp(name, "policy.json") == 0;
}

static bool list_folder(const Node *dir, StrList *names, Err *err)
{
    if (!dir->is_dir)
        return err_input(err, "%s: not a folder", dir->shown);
    if (entry_list(dir->real, names, err))
        return true;
    node_hide_root(dir, err);
    return false;
}

static bool read_files(const Node *dir, StreamFiles *out, Err *err)
{
    AUTO_STRLIST StrList names = {0};
    if (!list_folder(dir, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (is_near_miss(names.items[i]))
            return err_input(
                err,
                "%s/%s: a stream's files are named releases.json, updates.json and policy.yaml",
                dir->shown, names.items[i]);
    for (size_t i = 0; i < STREAM_FILE_COUNT; i++)
        if (!read_optional(dir, stream_file_names[i], STREAM_MAX_FILE_BYTES, &out->bytes[i],
                           &out->present[i], err))
            return false;
    return true;
}

bool graph_stream_read(const GraphOrigin *origin, StreamFiles *out, Err *err)
{
    AUTO_NODE Node dir = {0};
    return node_find(origin->root, origin->path, &dir, err) && read_files(&dir, out, err);
}

typedef struct {
    StreamFiles files;
    Buf signature;
    bool is_signed;
} Contents;

static void contents_free(Contents *contents)
{
    stream_files_free(&contents->files);
    buf_free(&contents->signature);
}

static Digest digest_of_contents(const Contents *contents, const char *name, const Buf *signers)
{
    Digest digest = digest_of(contents->files.present, sizeof contents->files.present);
    for (size_t i = 0; i < STREAM_FILE_COUNT; i++)
        digest_add(&digest, buf_text(&contents->files.bytes[i]), contents->files.bytes[i].len);
    digest_add(&digest, buf_text(&contents->signature), contents->signature.len);
    digest_add_text(&digest, str_or(name, ""));
    if (signers)
        digest_add_text(&digest, buf_text(signers));
    return digest;
}

static bool verify(const char *dir, const Contents *contents, const char *name, const Buf *signers,
                   Err *err)
{
    SignedFiles files = signed_files_of(name, &contents->files);
    return graph_signature_verify(&files, contents->is_signed ? &contents->signature : NULL,
                                  buf_text(signers), NULL, err) ||
           err_wrap(err, "%s", dir);
}

/* Reads until two passes agree, so that files which are being replaced do not come out mixed. */
static bool read_settled(const Node *dir, const char *name, const Buf *signers, Contents *out,
                         Digest *digest, Err *err)
{
    *digest = (Digest){0};
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        contents_free(out);
        if (!read_files(dir, &out->files, err) ||
            (signers && !read_optional(dir, GRAPH_SIGNATURE_FILE, GRAPH_SIGNATURE_MAX_BYTES,
                                       &out->signature, &out->is_signed, err)))
            return false;
        Digest before = *digest;
        *digest = digest_of_contents(out, name, signers);
        if (digest_eq(digest, &before))
            return true;
    }
    return err_set(err, "%s: its files keep changing", dir->shown);
}

static Stream *admit(const LoadedStream *loaded, const char *dir, const Contents *contents,
                     const char *name, const Buf *signers, Err *err)
{
    if (signers && name && !verify(dir, contents, name, signers, err))
        return NULL;
    AUTO_STREAM Stream *stream = stream_parse(name, dir, &contents->files, err);
    /* The signature covers the name, so one that comes from the files has to be read first. */
    if (!stream || (signers && !name && !verify(dir, contents, stream->name, signers, err)))
        return NULL;
    if (stream->policy.serial >= loaded->serial)
        return TAKE(stream);
    err_input(err, "%s:%d: serial: %" PRId64 " is lower than %" PRId64 ", which was loaded before",
              stream->paths[STREAM_POLICY], MAX(stream->policy.serial_line, 1),
              stream->policy.serial, loaded->serial);
    return NULL;
}

static void record_file(json_t *record, const char *name, const Buf *bytes)
{
    AUTO_BUF Buf text = {0};
    base64_encode(buf_text(bytes), bytes->len, &text);
    json_object_set_new(json_ensure(record, "files"), name, json_string(buf_text(&text)));
}

static json_t *record_of(const Contents *contents, int64_t serial)
{
    json_t *record = json_pack("{sI}", "serial", (json_int_t)serial);
    for (size_t i = 0; i < STREAM_FILE_COUNT; i++)
        if (contents->files.present[i])
            record_file(record, stream_file_names[i], &contents->files.bytes[i]);
    if (contents->is_signed)
        record_file(record, GRAPH_SIGNATURE_FILE, &contents->signature);
    return record;
}

static bool recall_file(const json_t *record, const char *name, Buf *out)
{
    const char *text = json_string_value(json_object_get(json_at(record, "files"), name));
    return text && base64_decode(text, out);
}

/* signers is NULL where no signature is asked for. accepted is optional. */
static bool load(LoadedStream *loaded, const Node *dir, const char *name, const Buf *signers,
                 json_t *accepted, Err *err)
{
    CLEANUP(contents_free) Contents contents = {0};
    Digest digest;
    if (!read_settled(dir, name, signers, &contents, &digest, err))
        return false;
    if (loaded->stream && digest_eq(&digest, &loaded->digest))
        return true;
    if (digest_eq(&digest, &loaded->refused_digest) && clock_steady() < loaded->refused_until) {
        *err = loaded->refusal;
        return false;
    }
    Stream *stream = admit(loaded, dir->shown, &contents, name, signers, err);
    if (stream) {
        stream_release(&loaded->stream);
        *loaded =
            (LoadedStream){.stream = stream, .serial = stream->policy.serial, .digest = digest};
        if (accepted)
            json_object_set_new(accepted, name, record_of(&contents, loaded->serial));
    } else if (err->kind == ERR_INPUT) {
        loaded->refused_digest = digest;
        loaded->refused_until = clock_steady() + REFUSAL_MEMORY;
        loaded->refusal = *err;
    }
    return stream != NULL;
}

static bool open_origin(const GraphOrigin *origin, Node *dir, Buf *signers, Err *err)
{
    return node_find(origin->root, origin->path, dir, err) &&
           (!origin->allowed_signers ||
            file_read(origin->allowed_signers, GRAPH_SIGNERS_MAX_BYTES, signers, err));
}

bool graph_stream_load(LoadedStream *loaded, const GraphOrigin *origin, const char *name, Err *err)
{
    AUTO_NODE Node dir = {0};
    AUTO_BUF Buf signers = {0};
    bool ok = open_origin(origin, &dir, &signers, err) &&
              load(loaded, &dir, name, origin->allowed_signers ? &signers : NULL, NULL, err);
    loaded->refused = !ok;
    return ok;
}

bool graph_stream_exists(const char *dir)
{
    bool found = false;
    for (size_t i = 0; i < STREAM_FILE_COUNT && !found; i++) {
        AUTO_FREE char *path = path_join(dir, stream_file_names[i]);
        found = entry_type(path) != ENTRY_MISSING;
    }
    return found;
}

/* A folder that was a stream stays one while it exists, so that a moment in which its files are
 * missing or unreadable takes no graph away. */
static bool find_streams(const GraphFolder *folder, const Node *top, StrList *found, Err *err)
{
    AUTO_STRLIST StrList names = {0};
    if (!list_folder(top, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        AUTO_FREE char *path = path_join(top->real, name);
        if (name[0] != '.' && (graph_stream_exists(path) || graph_folder_find(folder, name)))
            strlist_add(found, name);
    }
    if (found->count > GRAPH_FOLDER_MAX_STREAMS)
        return err_input(err, "%s: more than %d streams", top->shown, GRAPH_FOLDER_MAX_STREAMS);
    if (found->count > 0)
        return true;
    return err_input(err, "%s: %s", top->shown,
                     graph_stream_exists(top->real)
                         ? "this is one stream; the data folder is the one above it"
                         : "no stream: none of its folders holds a releases.json");
}

static void release_streams(GraphFolder *folder)
{
    for (size_t i = 0; i < folder->count; i++)
        stream_release(&folder->streams[i]);
    free(TAKE(folder->streams));
    folder->count = 0;
}

static void publish(GraphFolder *folder, const StrList *names)
{
    Stream **streams = xcalloc(names->count, sizeof(Stream *));
    size_t count = 0;
    for (size_t i = 0; i < names->count; i++) {
        LoadedStream *loaded = map_get(&folder->loaded, names->items[i]);
        if (loaded->stream)
            streams[count++] = stream_hold(loaded->stream);
    }
    MAP_EACH (&folder->loaded, entry) {
        LoadedStream *loaded = entry->value;
        if (!strlist_has(names, entry->key)) {
            if (loaded->stream && folder->accepted)
                json_object_set_new(folder->accepted, entry->key,
                                    json_pack("{sI}", "serial", (json_int_t)loaded->serial));
            stream_release(&loaded->stream);
            loaded->refused = false;
        }
    }
    if (count != folder->count ||
        (count && memcmp(streams, folder->streams, count * sizeof(Stream *)) != 0))
        folder->generation++;
    release_streams(folder);
    folder->streams = streams;
    folder->count = count;
}

static LoadedStream *slot_of(GraphFolder *folder, const char *name)
{
    if (!map_get(&folder->loaded, name))
        map_put(&folder->loaded, name, NEW(LoadedStream));
    return map_get(&folder->loaded, name);
}

static bool load_each(GraphFolder *folder, const GraphOrigin *origin, StrList *faults, Err *err)
{
    AUTO_NODE Node top = {0};
    AUTO_BUF Buf signers = {0};
    AUTO_STRLIST StrList names = {0};
    if (!open_origin(origin, &top, &signers, err) || !find_streams(folder, &top, &names, err)) {
        strlist_add(faults, err->text);
        return false;
    }
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        AUTO_NODE Node dir = {0};
        Err fault;
        LoadedStream *loaded = slot_of(folder, name);
        bool ok = node_find_from(&top, name, &dir, &fault) &&
                  load(loaded, &dir, name, origin->allowed_signers ? &signers : NULL,
                       folder->accepted, &fault);
        loaded->refused = !ok;
        if (ok)
            continue;
        if (faults->count == 0 || fault.kind == ERR_CANCELLED)
            *err = fault;
        strlist_add(faults, fault.text);
        if (fault.kind == ERR_CANCELLED)
            return false;
    }
    publish(folder, &names);
    return faults->count == 0;
}

bool graph_folder_load(GraphFolder *folder, const GraphOrigin *origin, Err *err)
{
    StrList faults = {0};
    bool whole = load_each(folder, origin, &faults, err);
    strlist_free(&folder->faults);
    folder->faults = faults;
    return whole;
}

static void recall(LoadedStream *loaded, const GraphOrigin *origin, const char *name,
                   const json_t *record)
{
    int64_t serial = json_int(record, "serial", 0);
    if (serial < loaded->serial || (loaded->stream && serial == loaded->stream->policy.serial))
        return;
    loaded->serial = serial;
    CLEANUP(contents_free) Contents contents = {0};
    for (size_t i = 0; i < STREAM_FILE_COUNT; i++)
        contents.files.present[i] =
            recall_file(record, stream_file_names[i], &contents.files.bytes[i]);
    contents.is_signed = recall_file(record, GRAPH_SIGNATURE_FILE, &contents.signature);
    AUTO_BUF Buf signers = {0};
    Err err;
    if (!json_at(record, "files") ||
        (origin->allowed_signers &&
         !file_read(origin->allowed_signers, GRAPH_SIGNERS_MAX_BYTES, &signers, &err)))
        return;
    Stream *stream =
        admit(loaded, name, &contents, name, origin->allowed_signers ? &signers : NULL, &err);
    if (stream) {
        stream_release(&loaded->stream);
        *loaded = (LoadedStream){.stream = stream, .serial = serial};
    }
}

void graph_folder_recall(GraphFolder *folder, const GraphOrigin *origin, const json_t *records)
{
    const char *name;
    const json_t *record;
    json_object_foreach ((json_t *)records, name, record)
        recall(slot_of(folder, name), origin, name, record);
    AUTO_STRLIST StrList names = map_keys(&folder->loaded);
    publish(folder, &names);
}

Stream *graph_folder_find(const GraphFolder *folder, const char *name)
{
    for (size_t i = 0; i < folder->count; i++)
        if (str_eq(folder->streams[i]->name, name))
            return folder->streams[i];
    return NULL;
}

void graph_folder_free(GraphFolder *folder)
{
    release_streams(folder);
    MAP_EACH (&folder->loaded, entry) {
        stream_release(&((LoadedStream *)entry->value)->stream);
        free(entry->value);
    }
    map_free(&folder->loaded);
    strlist_free(&folder->faults);
    *folder = (GraphFolder){0};
}
