/* What a task has read of a mount, so that it can be told whether another mount has the same. */
#pragma once

#include "source/files/mount.h"
#include "source/files/trail.h"

/* Appends what the trail has noted in the mount. */
bool reads_write(const Trail *trail, Mount *mount, Buf *out, Err *err);
/* Whether each look, listing and read would give the same in this mount. It takes time only for the
 * folders that differ. A failure, or bytes that reads_write did not write, give false. */
bool reads_hold(const char *reads, size_t len, Mount *mount);
