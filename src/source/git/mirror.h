/* A shallow, bare copy of a repository. A later commit is fetched into the same one, so only what
 * has changed is sent. One that has grown or failed is left to its holders, and a new one is begun:
 * nothing is ever repaired or collected. */
#pragma once

#include "source/git/folder.h"
#include "source/remote/kind.h"

typedef struct Mirror Mirror;

/* Gives a mirror that has the commit: known (optional), if that will do. *top is the commit's tree.
 */
Mirror *mirror_fetch(const FetchJob *job, Mirror *known, const Revision *revision, ContentId *top,
                     Err *err);
void mirror_release(Mirror *mirror);

const char *mirror_dir(const Mirror *mirror);
size_t mirror_bytes(const Mirror *mirror);
bool mirror_is_whole(const Mirror *mirror);
/* It lasts until the caller next waits. */
const GitFolder *mirror_folder(Mirror *mirror, const ContentId *id, Err *err);
bool mirror_read(Mirror *mirror, const ContentId *id, size_t limit, Buf *out, Err *err);
