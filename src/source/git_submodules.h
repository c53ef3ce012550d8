/* The submodules that a fetched commit pins. */
#pragma once

#include "source/fetcher.h"

enum { SUBMODULES_MAX = 100, SUBMODULES_MAX_DEPTH = 5 };

typedef struct {
    char *path, *commit;
    char *url; /* no longer relative */
} Submodule;

/* Zero is empty. */
typedef struct {
    Submodule *items;
    size_t count;
} Submodules;

/* Leaves out those that .gitmodules marks "update = none". */
bool git_submodules(const FetchJob *job, const char *commit, Submodules *out, Err *err);
void submodules_free(Submodules *submodules);
