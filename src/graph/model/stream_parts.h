/* The steps of stream_parse, and what lint shares with them. Private to this folder. */
#pragma once

#include "graph/model/stream.h"

bool stream_read_index(Stream *stream, const GraphDocument *document);
bool stream_read_updates(Stream *stream, const GraphDocument *document);
bool stream_build_graphs(Stream *stream, Err *err);

/* Whether removeIncoming, or removeEdge without from, takes all its edges. */
bool release_is_cut_off(const StreamRelease *target);
/* NULL if the release is not built for the graph's architecture and scheme. */
const char *release_payload(const StreamRelease *release, const Graph *graph);
/* A payload that names an image belongs to the oci scheme. */
bool alias_fits(const PolicyRule *rule, const Graph *graph);
