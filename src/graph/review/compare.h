/* What a change of the data means for clients, for a review. */
#pragma once

#include "graph/model/stream.h"
#include "graph/review/notes.h"

/* Either may be NULL. A lower serial, and a new rollout that has ended by now, are errors. */
void compare_streams(const Stream *before, const Stream *after, Epoch now, Notes *notes);
/* Either may be NULL, for a graph without nodes. */
void compare_graphs(const Graph *before, const Graph *after, Notes *notes);
