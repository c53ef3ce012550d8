/* The update graph in OpenShift's dialect: a raw graph of release images, cut by channels and
 * blocked edges. It does not change once built, and nothing in it depends on the time or the
 * client. source/graph/openshift_folder.h loads one. */
#pragma once

#include "base/buf.h"
#include "base/str.h"

#define OPENSHIFT_DEFAULT_ARCH "amd64"

typedef struct OpenShiftGraph OpenShiftGraph;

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
