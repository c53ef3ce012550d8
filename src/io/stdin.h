/* Standard input, read in a way that an interrupt or a time limit can end. */
#pragma once

#include "base/buf.h"
#include "base/err.h"

/* Appends all of it to out. It needs a task only if the input is not there yet. */
bool stdin_read(size_t limit, Buf *out, Err *err);

/* The same for a path from a command line, where "-" is standard input. */
bool stdin_or_file_read(const char *path, size_t limit, Buf *out, Err *err);
/* What messages call that path. */
const char *stdin_or_file_name(const char *path);
