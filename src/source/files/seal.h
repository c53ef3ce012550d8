/* What a folder held when it was complete, so that a later change to it is noticed. A seal keeps
 * eight bytes for each entry, and checking one entry takes one lstat. */
#pragma once

#include "base/err.h"

/* Regular files and links. */
typedef struct {
    size_t count, bytes;
} FileTotal;

/* Even an empty file takes space. */
#define DISK_BYTES_PER_FILE (4 * KIB)

/* Zero is empty. */
typedef struct {
    char *dir;        /* absolute, with no links */
    uint64_t *stamps; /* sorted; each a hash of an entry's path, type, size and times */
    size_t count;
    FileTotal files;
} Seal;

/* Lets other tasks run. Free *out in either case. */
bool seal_make(const char *dir, Seal *out, Err *err);
/* Whether path is the sealed folder or lies in it. */
bool seal_covers(const Seal *seal, const char *path);
/* Whether the entry is as it was. A folder is not once it has gained or lost an entry. */
bool seal_check_entry(const Seal *seal, const char *path, Err *err);
/* The same for every entry. Lets other tasks run. */
bool seal_check_all(const Seal *seal, Err *err);
void seal_free(Seal *seal);
#define AUTO_SEAL CLEANUP(seal_free)
