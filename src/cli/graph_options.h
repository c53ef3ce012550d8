/* The flags of the commands that read an update graph. */
#pragma once

#include "base/str.h"
#include "base/time.h"

typedef struct {
    const char *data, *allowed_signers, *openshift_graph, *openshift_data;
    const char *stream, *basearch;
    bool oci;
    const char *wariness, *node_uuid, *max_version;
    StrList from, exclude;
    Millis span, hop_time;
    int64_t clients;
    bool strict, force;
} GraphOptions;
