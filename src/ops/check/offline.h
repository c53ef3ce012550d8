/* What both a check and a sync do with local content, without a cluster. */
#pragma once

#include "manifest/render.h"

/* Appends the mapping in each file to values. "-" is standard input. */
bool values_files_read(const StrList *files, json_t *values, Err *err);
/* The error is ERR_INPUT, and names the position of the first fault. */
bool offline_check(const Render *render, Err *err);
