/* The files that Flux leaves out of a source: links, and what .sourceignore files, further
 * patterns or else its default list name. git cannot judge this, as Flux lets a later pattern take
 * back a file whose folder was left out. */
#pragma once

#include "base/json.h"

typedef struct Ignore Ignore;

/* block is a renderer's `ignore`, and without one the result is NULL. Among the user's own files,
 * the current folder is the top of the source. */
Ignore *ignore_new(const char *root, const json_t *block);
/* Takes NULL, and clears *slot. */
void ignore_free(Ignore **slot);
#define AUTO_IGNORE CLEANUP(ignore_free)

/* For tree.c. path is absolute, has no link before its last name, and is no folder. */
bool ignore_hides(Ignore *ignore, const char *path, bool is_link, bool *hidden, Err *err);

/* Whether one line of such a file, without its "!", names the file at that path. No I/O. */
bool ignore_pattern_matches(const char *pattern, const char *path);
