/* What loads, but would strand, downgrade or surprise clients. */
#pragma once

#include "graph/model/stream.h"
#include "graph/review/notes.h"

void lint_stream(const Stream *stream, Epoch now, Notes *notes);

/* The half of lint_stream that needs no graph but that of all versions. */
void lint_rules(const Stream *stream, Notes *notes);
