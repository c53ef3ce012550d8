/* The update graph in OpenShift's dialect: a raw graph of release images, cut by channels and
 * blocked edges. It does not change once built, and nothing in it depends on the time or the
 * client. source/graph/openshift_folder.h loads one. */
#pragma once

#include "base/buf.h"
#include "base/err.h"
#include "base/str.h"

#define OPENSHIFT_DEFAULT_ARCH "amd64"

typedef struct OpenShiftGraph OpenShiftGraph;

enum { OPENSHIFT_MAX_RELEASES = 100000, OPENSHIFT_MAX_CHANNELS = 1000, OPENSHIFT_MAX_RISKS = 100 };

typedef struct {
    char *name; /* as errors show it; NULL for a file that is absent */
    Buf bytes;
} OpenShiftFile;

typedef struct {
    OpenShiftFile raw, version;
    OpenShiftFile metadata; /* optional */
    OpenShiftFile *channels, *blocks;
    size_t channel_count, block_count;
} OpenShiftFiles;

/* Borrows nothing. NULL on an error, which is ERR_INPUT and begins with "file:line: ". */
OpenShiftGraph *openshift_build(const OpenShiftFiles *files, Err *err);
void openshift_files_free(OpenShiftFiles *files);
#define AUTO_OPENSHIFT_FILES CLEANUP(openshift_files_free)
/* NULL is allowed. */
void openshift_free(OpenShiftGraph *graph);

/* Whether a request may hold this value. */
bool openshift_is_channel_name(const char *text);
bool openshift_is_arch_name(const char *text);

/* Those that hold a release, sorted. Any other gets the empty reply, so these bound a cache. */
const StrList *openshift_channels(const OpenShiftGraph *graph);
const StrList *openshift_arches(const OpenShiftGraph *graph);

typedef struct {
    size_t nodes, edges, conditional_edges;
} OpenShiftCounts;

/* Appends {"version":1,"nodes","edges","conditionalEdges"}; equal files give equal bytes. */
OpenShiftCounts openshift_reply(const OpenShiftGraph *graph, const char *channel, const char *arch,
                                Buf *out);
/* Over all channels and architectures. */
OpenShiftCounts openshift_counts(const OpenShiftGraph *graph);

typedef struct {
    const char *check; /* a fixed name, such as "pattern-matches-nothing" */
    char *file;
    int line;
    char *message;
} OpenShiftWarning;

/* What loads but is probably a mistake, for lint. */
const OpenShiftWarning *openshift_warnings(const OpenShiftGraph *graph, size_t *count);
