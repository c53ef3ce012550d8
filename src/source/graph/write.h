/* Writing a stream's files in a checkout that people share. */
#pragma once

#include "base/buf.h"
#include "base/err.h"

/* Keeps other edits out of a data folder until the result is closed; -1 on an error. It waits, so
 * it needs a task. */
int graph_data_lock(const char *data_dir, Err *err);

typedef struct {
    const char *name;
    const Buf *bytes;
} GraphWrite;

/* Replaces or makes files in dir, and dir itself if need be. All are on disk before the first is
 * renamed into place, so a full disk changes nothing. A file keeps its mode, and a link its
 * target. */
bool graph_write_files(const char *dir, const GraphWrite *files, size_t count, Err *err);
