/* A stream: its three files, checked against each other, and the graphs that they make. */
#pragma once

#include "base/str.h"
#include "graph/model/graph.h"
#include "graph/model/policy.h"

enum { STREAM_MAX_RELEASES = 10000, STREAM_MAX_ARCHITECTURES = 32, STREAM_MAX_EDGES = 4000000 };
#define STREAM_MAX_FILE_BYTES (16 * MIB)

typedef enum { STREAM_RELEASES, STREAM_UPDATES, STREAM_POLICY, STREAM_FILE_COUNT } StreamFile;
/* "releases.json", "updates.json", "policy.yaml". */
extern const char *const stream_file_names[STREAM_FILE_COUNT];

/* Zero is empty. */
typedef struct {
    Buf bytes[STREAM_FILE_COUNT];
    bool present[STREAM_FILE_COUNT];
} StreamFiles;

void stream_files_free(StreamFiles *files);
#define AUTO_STREAM_FILES CLEANUP(stream_files_free)

typedef struct {
    const char *basearch, *payload;
    bool oci;
} StreamPayload;

typedef struct StreamRelease {
    const char *version;
    StreamPayload *payloads;
    size_t payload_count;
    const char *barrier, *deadend; /* the reason, from either file; NULL if it is not one */
    bool firm;                     /* a barrier of policy.yaml: it holds where it is not built */
    bool rolled_out;               /* a rollout or a throttle of either file makes it a target */
    bool removed;
    struct {
        bool given, has_start, has_fraction;
        Limit limit;
    } rollout;                /* of updates.json */
    const PolicyRule **rules; /* those whose to is this release */
    size_t rule_count;
    int line, updates_line; /* in releases.json, and in updates.json or 0 */
} StreamRelease;

typedef struct {
    const char *version;
    int line;
} StrayUpdate;

/* It never changes, and all that it points to lives as long as it is held. */
typedef struct {
    size_t holders;
    char *name;
    char *paths[STREAM_FILE_COUNT]; /* as errors show them */
    GraphPolicy policy;             /* without the file: serial 0, automatic, no rules */
    StreamRelease *releases;        /* oldest first */
    size_t release_count;
    Map by_version;       /* StreamRelease */
    Epoch index_modified; /* releases.json's last-modified, or NEVER */
    StrayUpdate *strays;  /* entries of updates.json that the index lacks */
    size_t stray_count;
    StrList architectures; /* sorted; empty for charts and apps */
    Graph *graphs;         /* that of all versions, then checksum and oci for each architecture */
    size_t graph_count;
    json_t *roots[STREAM_FILE_COUNT];
} Stream;

/* The files must agree with name on the stream's name; if it is NULL, only with each other. dir
 * goes before file names in errors, which are ERR_INPUT and begin "dir/file:line: ". */
Stream *stream_parse(const char *name, const char *dir, const StreamFiles *files, Err *err);
Stream *stream_hold(Stream *stream);
/* *slot may be NULL, and is afterwards. */
void stream_release(Stream **slot);
#define AUTO_STREAM CLEANUP(stream_release)

/* The first of the graphs that clients are served: 1 if there are architectures, otherwise 0. */
size_t stream_first_served(const Stream *stream);
/* The graph of all versions if basearch is NULL or the stream has no architectures. NULL for an
 * architecture that it lacks. */
const Graph *stream_graph(const Stream *stream, const char *basearch, bool oci);
