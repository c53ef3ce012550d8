/* A fetched commit with its submodules, as a mount. */
#pragma once

#include "source/git/mirror.h"

typedef struct {
    Mount mount;
    Mirror *mirror;
    ContentId top;
    json_t *about;      /* as checkout_commit gives it, or NULL */
    Map submodules;     /* by path: a GitCommit for each that is not left empty */
    bool knows_modules; /* otherwise, to enter a submodule is an error */
} GitCommit;

/* Takes over the mirror. Close it with mount_close. */
GitCommit *git_commit_new(Mirror *mirror, const ContentId *top);
/* Of its mirrors. */
size_t git_commit_bytes(const GitCommit *commit);
