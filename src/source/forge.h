/* Commit statuses on GitHub and GitLab. */
#pragma once

#include "base/time.h"
#include "source/fetch.h"

typedef enum { COMMIT_WAITING, COMMIT_DEPLOYED, COMMIT_FAILED, COMMIT_DROPPED } CommitState;

typedef struct {
    const char *provider; /* "github" or "gitlab" */
    const char *api;      /* optional: by default that of the remote's server */
    const char *token;    /* optional: by default the remote's own login */
    const char *link;     /* optional */
} Forge;

typedef struct {
    const char *commit, *context, *description;
    CommitState state;
} CommitStatus;

/* ERR_INPUT: the forge will never take this status. Otherwise *pause is how long it wants to be
 * left alone, or 0. */
bool forge_post_status(SourceCache *cache, const Remote *remote, const Forge *forge,
                       const CommitStatus *status, Millis *pause, Err *err);
