/* Local files. Errors name the path. These block, so they are for local disks only. */
#pragma once

#include "base/buf.h"
#include "base/err.h"
#include "base/str.h"

/* Appends the file to out. Failures are ERR_INPUT. */
bool file_read(const char *path, size_t limit, Buf *out, Err *err);
/* Readable by the owner only, and whole or not at all. */
bool file_write(const char *path, const void *bytes, size_t len, Err *err);
bool file_exists(const char *path);
bool file_is_dir(const char *path);
bool dir_holds(const char *path, const char *name);

/* The names in a folder, sorted. */
bool dir_list(const char *path, StrList *names, Err *err);
/* With its parents, for the owner only. */
bool dir_make(const char *path, Err *err);
/* A new private folder in parent, or in TMPDIR if that is NULL. The caller frees the path. */
char *dir_make_temp(const char *parent, Err *err);
/* With all it holds; links are not followed. */
void dir_remove(const char *path);

/* name itself if it is absolute. The caller frees the result. */
char *path_join(const char *dir, const char *name) NEVER_NULL;
char *path_dir(const char *path) NEVER_NULL;
