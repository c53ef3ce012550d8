/* This process's own folder inside a cache folder that others may share. Nothing is taken over
 * from an earlier process, so neither a kill nor a power cut can pass off half a tree as whole. */
#pragma once

#include "base/err.h"

#include <limits.h>
#include <sys/types.h>

typedef struct {
    char path[PATH_MAX]; /* absolute */
    int lock;
    uid_t parent_owner;
} CacheDir;

/* Also removes the folders of processes that have died. */
bool cache_dir_open(const char *parent, CacheDir *out, Err *err);
/* If the folder has been removed or replaced, makes another, which changes dir->path. */
bool cache_dir_restore(CacheDir *dir, Err *err);
/* Removes it. */
void cache_dir_close(CacheDir *dir);
