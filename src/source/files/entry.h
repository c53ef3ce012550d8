/* lstat, realpath, readdir and read, for paths on a disk or in a mount (mount.h). What they find in
 * a mount is noted on the task's trail. They may wait. */
#pragma once

#include "base/buf.h"
#include "base/err.h"
#include "base/str.h"

typedef enum { ENTRY_MISSING, ENTRY_FILE, ENTRY_FOLDER, ENTRY_LINK, ENTRY_OTHER } EntryType;

/* Does not follow a link at the end. If it is missing, errno says why. */
bool entry_look(const char *path, EntryType *out, Err *err);
/* The same, where a failure may count as ENTRY_OTHER because it also fails the trail. */
EntryType entry_type(const char *path);
/* The path without links, or NULL if there is none. The caller frees it. */
char *entry_resolve(const char *path);
/* The type of what entry_resolve gives. */
EntryType entry_target_type(const char *path);
/* What a link says. */
bool entry_read_link(const char *path, Buf *out, Err *err);

/* As dir_list and file_read. */
bool entry_list(const char *path, StrList *names, Err *err);
bool entry_read(const char *path, size_t limit, Buf *out, Err *err);
