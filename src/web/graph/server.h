/* The update graph server: it answers from memory, and looks for changed files beside that. */
#pragma once

#include "base/time.h"
#include "source/follower.h"
#include "source/graph/folder.h"
#include "web/graph/state.h"

typedef struct {
    const char *address;
    const char *metrics_address; /* optional */
    size_t connection_limit;
    Millis interval;
    GitFollowed git; /* with a url, the paths of data are in that repository */
    GraphSources sources;
    GraphState state;             /* zero keeps nothing */
    const char *openshift_prefix; /* "" or "/a/b" */
} GraphServerOptions;

/* Until the task is cancelled. It fails only at the start; bad data is logged, and not served. */
bool graph_server_run(const GraphServerOptions *options, Err *err);
