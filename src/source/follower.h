/* Keeps the newest commit of one branch on disk, for a command that has no cluster to read a
 * GitRepository from. */
#pragma once

#include "base/err.h"

typedef struct GitFollower GitFollower;

/* Borrowed while it lasts. All but url are optional. */
typedef struct {
    const char *url, *branch;
    /* A folder such as a mounted Secret, with any of the files username, password, token,
     * identity, known_hosts and ca.crt. It is read again for each look. */
    const char *credentials;
    const char *cache_dir;
} GitFollowed;

/* Asks the remote nothing yet. A URL that holds a login is refused, as others can see argv. */
GitFollower *git_follower_open(const GitFollowed *followed, Err *err);
/* NULL is fine. */
void git_follower_close(GitFollower *follower);

/* From a task. On failure the last commit stays, unless its files have been damaged. */
bool git_follower_update(GitFollower *follower, Err *err);
/* NULL while there is no commit. Both last until the next update. */
const char *git_follower_dir(const GitFollower *follower);
const char *git_follower_label(const GitFollower *follower);
