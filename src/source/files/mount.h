/* Files that have paths, but lie on no disk: a commit is read from its repository as it is used.
 * Only entry.h reaches them, so nothing can read them unnoticed. */
#pragma once

#include "base/digest.h"
#include "source/files/entry.h"

/* Says that two entries have the same content. */
typedef struct {
    char hex[65];
} ContentId;

typedef struct Mount Mount;

/* Paths are relative to the top, which is "", and have no link before their last name. These may
 * wait. An error that is not ERR_INPUT means that the store is damaged. */
typedef struct {
    bool (*look)(Mount *mount, const char *path, EntryType *type, ContentId *id, Err *err);
    bool (*list)(Mount *mount, const char *folder, StrList *names, Err *err);
    /* A link gives its target. */
    bool (*read)(Mount *mount, const char *path, size_t limit, Buf *out, Err *err);
    /* Whether its store is still there. */
    bool (*is_whole)(const Mount *mount);
    void (*release)(Mount *mount);
} MountOps;

struct Mount {
    const MountOps *ops;
    Digest layout; /* of what changes the content of a folder, but not its id */
    char *root;    /* while it is attached */
};

/* Gives it a root. */
void mount_attach(Mount *mount);
/* Detaches and releases it. NULL is allowed. */
void mount_close(Mount *mount);
/* The one that has this path, or NULL. *below is then the rest of the path. */
Mount *mount_of(const char *path, const char **below);
