/* Loading a data folder of update streams. The bytes whose signature is checked are the bytes
 * that are parsed. */
#pragma once

#include "base/digest.h"
#include "graph/model/stream.h"

enum { GRAPH_FOLDER_MAX_STREAMS = 1000 };

/* Where graphs come from, in either dialect. */
typedef struct {
    const char *data, *allowed_signers;           /* optional */
    const char *openshift_graph, *openshift_data; /* both or neither */
} GraphSources;

typedef struct {
    const char *root; /* optional: a checkout that path is relative to and no link may leave */
    const char *path;
    const char *allowed_signers; /* optional: a file; with it, loading waits, so needs a task */
} GraphOrigin;

/* Zero has loaded nothing. */
typedef struct {
    Stream *stream;        /* the last good one, or NULL */
    int64_t serial;        /* the highest that was loaded; a caller that stores it may set it */
    Digest digest;         /* of the stream's files, their signature and the allowed signers */
    bool refused;          /* by the last load */
    Digest refused_digest; /* like digest, of the input that refusal is about */
    Millis refused_until;  /* that input is not checked again before then */
    Err refusal;
} LoadedStream;

/* origin is one stream's own folder; name is as for stream_parse. On failure the last good
 * stream stays. If nothing changed, so does loaded->stream. Free that with stream_release. */
bool graph_stream_load(LoadedStream *loaded, const GraphOrigin *origin, const char *name, Err *err);
/* Whether dir has any of a stream's files. */
bool graph_stream_exists(const char *dir);
/* Only reads. Free out even on failure. */
bool graph_stream_read(const GraphOrigin *origin, StreamFiles *out, Err *err);

/* Zero has loaded nothing. */
typedef struct {
    Stream **streams; /* in order of name; stream_hold one to keep it past the next load */
    size_t count;
    StrList faults;      /* of the last load, one for each stream that was refused */
    uint64_t generation; /* rises whenever streams changes */
    Map loaded;          /* LoadedStream by name, also of streams that have gone */
    json_t *accepted;    /* optional, the caller's: loads put a record here, by the stream's name */
} GraphFolder;

/* Loads or reloads each folder of origin that holds a stream's file. A stream that is refused keeps
 * its last good form and holds up no other; then the result is false, with the first fault. A
 * folder with no stream is a fault too, and changes nothing. streams changes only after the last
 * wait. */
bool graph_folder_load(GraphFolder *folder, const GraphOrigin *origin, Err *err);
/* Takes in the records of an earlier or another process, by name. No lower serial loads after that,
 * and their files are the last good ones if they still pass. A record is {serial, files}; one of a
 * stream that has gone has no files. */
void graph_folder_recall(GraphFolder *folder, const GraphOrigin *origin, const json_t *records);
/* NULL if there is none. */
Stream *graph_folder_find(const GraphFolder *folder, const char *name);
void graph_folder_free(GraphFolder *folder);
#define AUTO_GRAPH_FOLDER CLEANUP(graph_folder_free)
