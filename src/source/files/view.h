/* A private copy of some of a source's files, which may be changed. It lies in memory, so it can
 * hold Secrets. */
#pragma once

#include "base/digest.h"
#include "source/files/tree.h"

#define VIEW_MAX_BYTES (256 * MIB)

/* Zero is empty. */
typedef struct {
    char *root;
    size_t bytes;  /* written so far */
    Digest digest; /* of all that the functions below have done to it */
} View;

bool view_open(View *out, Err *err);
void view_close(View *view);
#define AUTO_VIEW CLEANUP(view_close)

/* Paths are relative to the view's root. One with ".." in it is ERR_INPUT. */

/* Adds or replaces a file, and makes its folders. */
bool view_write(View *view, const char *path, const Buf *text, Err *err);
bool view_make_dir(View *view, const char *path, Err *err);
/* A file, or all the files of a folder. */
bool view_copy(View *view, const Node *from, const char *path, Err *err);
/* What the task's trail has noted below root, at the same paths. Only this copies links as links.
 */
bool view_copy_trail(View *view, const char *root, Err *err);
void view_remove(View *view, const char *path);
