/* This process's own folder inside a cache folder that others may share. Nothing is taken over
 * from an earlier process, so neither a kill nor a power cut can pass off half a tree as whole. */
#pragma once

#include "base/err.h"

typedef struct {
    char *path; /* absolute */
    int lock;
} CacheDir;

/* Also removes the folders of processes that have died. */
bool cache_dir_open(const char *parent, CacheDir *out, Err *err);
/* Removes it. */
void cache_dir_close(CacheDir *dir);
