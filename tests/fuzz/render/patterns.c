/* Two lines: a pattern and a path, which are also a name and a value for --set. The first
 * is also a remote base. */
#include "base/glob.h"
#include "render/helm/set.h"
#include "render/kustomize/paths.h"
#include "render/kustomize/remote.h"
#include "source/files/ignore.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *first = xstrndup((const char *)data, MIN(size, 512));
    char *second = strchrnul(first, '\n');
    if (*second)
        *second++ = '\0';
    Err err;
    AUTO_STRLIST StrList globs = {0};
    if (globs_add(&globs, first, &err))
        globs_match(&globs, second);
    ignore_pattern_matches(first, second);
    AUTO_REMOTE_BASE RemoteBase base = {0};
    if (remote_base_parse(first, &base, &err) && !str_starts(base.url, "https://"))
        abort();
    AUTO_JSON json_t *values = json_object();
    AUTO_JSON json_t *value = helm_set_value(second, false);
    if (helm_set(values, first, value, &err) && json_object_size(values) != 1)
        abort();
    AUTO_FREE char *clean = path_clean(second);
    AUTO_FREE char *again = path_clean(clean);
    if (!str_eq(clean, again))
        abort();
    return 0;
}
