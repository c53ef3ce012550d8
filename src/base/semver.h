/* Versions and ranges, with the meaning that they have in Helm, except that one version with build
 * metadata allows only that build. No I/O. */
#pragma once

#include "base/err.h"

typedef struct {
    uint64_t parts[3];
    const char *prerelease; /* points into the parsed text */
    size_t prerelease_len;
    const char *build; /* likewise */
    size_t build_len;
} Version;

/* "1.2.3-rc.1+build", with an optional "v"; a missing minor or patch is 0. */
bool version_parse(const char *text, Version *out);
/* Negative, zero or positive. Build metadata does not count. */
int version_compare(const Version *a, const Version *b);

/* Borrows the parsed text. Zero is empty. */
typedef struct {
    struct Constraint *constraints;
    size_t count;
} VersionRange;

/* ">=1.2 <2", "~1.2.3", "^1", "1.x", "1.2 - 1.4", and alternatives joined by "||". */
bool version_range_parse(const char *text, VersionRange *out, Err *err);
bool version_range_allows(const VersionRange *range, const Version *version);
void version_range_free(VersionRange *range);
#define AUTO_RANGE CLEANUP(version_range_free)
