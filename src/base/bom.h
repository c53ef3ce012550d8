/* The byte order mark that some editors put before UTF-8. */
#pragma once

#include <string.h>

/* Of the one that text begins with, or 0. */
static inline size_t bom_length(const char *text, size_t len)
{
    return len >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}
