#include "render/kustomize/paths.h"

#include "base/buf.h"
#include "base/str.h"

char *path_clean(const char *path)
{
    AUTO_BUF Buf clean = {0};
    AUTO_FREE char *names = xstrdup(path);
    size_t depth = 0;
    for (char *rest = names, *name; (name = strsep(&rest, "/"));) {
        bool up = str_eq(name, "..");
        if (up && depth) {
            buf_resize(&clean, (size_t)((char *)memrchr(clean.data, '/', clean.len) - clean.data));
            depth--;
        } else if (*name && !str_eq(name, ".")) {
            buf_addf(&clean, "/%s", name);
            depth += !up;
        }
    }
    if (!clean.len)
        return xasprintf("%s", *path == '/' ? "/" : ".");
    return xasprintf("%s", clean.data + (*path != '/'));
}

static char *between_slashes(const char *path)
{
    AUTO_FREE char *absolute = xasprintf("/%s", path);
    AUTO_FREE char *clean = path_clean(absolute);
    return xasprintf("%s/", str_eq(clean, "/") ? "" : clean);
}

char *path_relative(const char *from, const char *to)
{
    AUTO_FREE char *start = between_slashes(from);
    AUTO_FREE char *end = between_slashes(to);
    size_t shared = 0;
    for (size_t i = 0; start[i] && start[i] == end[i]; i++)
        if (start[i] == '/')
            shared = i + 1;
    AUTO_BUF Buf way = {0};
    for (const char *slash = start + shared; (slash = strchr(slash, '/')); slash++)
        buf_adds(&way, "../");
    buf_adds(&way, end + shared);
    return path_clean(buf_text(&way));
}
