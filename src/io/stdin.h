/* Standard input, read in a way that an interrupt or a time limit can end. */
#pragma once

#include "base/buf.h"
#include "base/err.h"

/* Appends all of it to out. It needs a task only if the input is not there yet. */
bool stdin_read(size_t limit, Buf *out, Err *err);
