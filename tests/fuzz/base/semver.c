/* Input: a range, a version and another version, one to a line. */
#include "base/semver.h"
#include "base/str.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
    if (!condition)
        abort();
}

static bool allows(const char *op, const char *bound, const Version *version)
{
    AUTO_FREE char *text = xasprintf("%s%s", op, bound);
    AUTO_RANGE VersionRange range = {0};
    Err err;
    require(version_range_parse(text, &range, &err));
    return version_range_allows(&range, version);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    char *rest = text;
    const char *range_text = strsep(&rest, "\n"), *first = str_or(strsep(&rest, "\n"), "");
    AUTO_RANGE VersionRange range = {0};
    Err err;
    version_range_parse(range_text, &range, &err);
    Version a, b;
    if (!version_parse(first, &a) || !version_parse(str_or(rest, ""), &b))
        return 0;
    int order = version_compare(&a, &b), reverse = version_compare(&b, &a);
    require((order < 0) == (reverse > 0) && (order == 0) == (reverse == 0));
    /* A range that names a build tells equal versions apart. */
    require(order != 0 || strchr(range_text, '+') ||
            version_range_allows(&range, &a) == version_range_allows(&range, &b));
    require(allows("", first, &a) && allows("^", first, &a) && allows("~", first, &a));
    require(b.prerelease || allows("<", first, &b) != allows(">=", first, &b));
    return 0;
}
