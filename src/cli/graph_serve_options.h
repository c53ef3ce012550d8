/* The flags of `graph serve` and `graph export`. Those that name the data are in GraphOptions. */
#pragma once

#include "base/str.h"
#include "base/time.h"
#include "cli/graph_options.h"

typedef struct {
    const char *listen, *metrics_listen, *openshift_prefix;
    const char *git, *git_branch, *git_credentials;
    Millis interval;
    int64_t max_connections;
    const char *out;
} GraphServeOptions;

/* What is wrong with the flags that name the data, or NULL. */
const char *graph_inputs_misuse(const GraphOptions *inputs);

/* X(name) for each Command, in the order of help. */
#define GRAPH_SERVE_COMMANDS(X) X(graph_serve_command) X(graph_export_command)
