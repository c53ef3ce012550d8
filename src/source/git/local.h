/* The user's own repository, read with the user's own git set-up. Nothing in it is changed. */
#pragma once

#include "base/str.h"
#include "source/remote/listing.h"

/* Commits what `git add -A` would find in folder, which need not be a repository, to a new
 * repository in scratch. */
bool local_commit(const char *folder, const char *scratch, Revision *out, Err *err);
/* A branch, a tag or anything else that names a commit. */
bool local_resolve(const char *folder, const char *name, Revision *out, Err *err);
/* Writes the files of either into a new folder in scratch. The caller frees its path. */
char *local_export(const char *folder, const Revision *revision, const char *scratch, Err *err);
/* The top of the work tree that has folder, or NULL. The caller frees it. */
char *local_top(const char *folder, Err *err);
/* The URLs of its remotes. */
void local_remotes(const char *folder, StrList *out);
