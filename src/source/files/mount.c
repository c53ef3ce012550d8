#include "source/files/mount.h"

#include "base/map.h"

#include <inttypes.h>

/* No file can have a path that begins like this. */
#define ROOTS "/dev/null/source-"

static Map attached;

void mount_attach(Mount *mount)
{
    static uint64_t last;
    mount->root = xasprintf(ROOTS "%" PRIu64, ++last);
    map_put(&attached, mount->root, mount);
}

void mount_close(Mount *mount)
{
    if (!mount)
        return;
    if (mount->root)
        map_remove(&attached, mount->root);
    free(TAKE(mount->root));
    mount->ops->release(mount);
}

Mount *mount_of(const char *path, const char **below)
{
    if (!str_starts(path, ROOTS))
        return NULL;
    size_t len = strlen(ROOTS) + strcspn(path + strlen(ROOTS), "/");
    AUTO_FREE char *root = xstrndup(path, len);
    *below = path + len + (path[len] == '/');
    return map_get(&attached, root);
}
