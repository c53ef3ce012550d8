/* The submodules that a fetched commit pins. No I/O. */
#pragma once

#include "base/buf.h"
#include "base/err.h"

enum { SUBMODULES_MAX = 100, SUBMODULES_MAX_DEPTH = 5 };
/* How `git ls-tree` begins the line of one. */
#define SUBMODULE_MARK "160000 commit "

typedef struct {
    char *path, *commit;
    char *url; /* no longer relative */
} Submodule;

/* Zero is empty. */
typedef struct {
    Submodule *items;
    size_t count;
} Submodules;

/* folders is what `git ls-tree -r -d -z` prints, settings what `git config -z --list` prints of
 * .gitmodules, and repository the URL that the commit came from. Leaves out those marked "update =
 * none". Free *out in either case. */
bool submodules_read(const Buf *folders, const Buf *settings, const char *repository,
                     Submodules *out, Err *err);
void submodules_free(Submodules *submodules);
