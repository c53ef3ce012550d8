/* The one graph that a command's flags choose, in either dialect. */
#pragma once

#include "cli/graph/flags.h"
#include "graph/model/hop.h"
#include "graph/openshift/openshift.h"
#include "source/graph/folder.h"

typedef struct {
    GraphSources source;
    const char *stream, *basearch;
    bool oci;
    Moment at;
} GraphChoice;

typedef struct {
    StrList from, exclude;
    const char *max_version;
    Millis hop_time;
} GraphClientFlags;

/* The first fills the stream, basearch and oci of a GraphChoice. */
extern const Flag graph_choice_flags[], graph_client_flags[];

typedef struct {
    const Graph *graph;
    char *title;
    Epoch now; /* --at, or the present */
    GraphFolder folder;
    Graph from_reply; /* OpenShift's */
} GraphInput;

/* Free out even on failure. */
bool graph_input_open(const GraphChoice *choice, GraphInput *out, Err *err);
void graph_input_free(GraphInput *input);
#define AUTO_GRAPH_INPUT CLEANUP(graph_input_free)

/* The node of a version or a payload that a flag names. */
bool graph_input_node(const GraphInput *input, const char *flag, const char *name, size_t *out,
                      Err *err);
/* All but the wariness. */
bool graph_input_client(const GraphInput *input, const GraphClientFlags *flags, GraphClient *out,
                        Err *err);

/* Checks that the flags name --data or OpenShift's two, and not both. */
bool graph_flags_name_one_source(const GraphSources *flags, Err *err);
/* Free out even on failure. */
bool graph_of_channel(const OpenShiftGraph *openshift, const char *channel, const char *arch,
                      Graph *out, Err *err);
