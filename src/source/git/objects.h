/* Reads the objects of a local repository, through one `git cat-file` that ends when it is idle. */
#pragma once

#include "source/files/mount.h"

typedef struct GitObjects GitObjects;

GitObjects *git_objects_open(const char *repository);
/* No read may be under way. */
void git_objects_close(GitObjects *objects);

/* Appends the object that git knows by that name, and checks it against its hash. id->hex is "" if
 * there is none. One that is over the limit is ERR_INPUT. */
bool git_objects_read(GitObjects *objects, const char *name, size_t limit, ContentId *id, Buf *out,
                      Err *err);
