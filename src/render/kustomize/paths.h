/* Paths as text. No I/O. The caller frees the results. */
#pragma once

#include "base/mem.h"

/* Without "." and "name/..", which kustomize drops before it looks at the disk. */
char *path_clean(const char *path) NEVER_NULL;
/* The way from one folder to another. Both start at the same place, and stay below it. */
char *path_relative(const char *from, const char *to) NEVER_NULL;
