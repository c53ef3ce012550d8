/* New text for a splice. Keys keep their order, and lines end in LF. Private to the splice files.
 */
#pragma once

#include "base/json.h"

typedef struct {
    bool json;        /* otherwise YAML, with quotes only where they are needed */
    bool tight;       /* no space after a colon or comma */
    const char *step; /* one level of indentation, for a member on each line; NULL for one line */
} FlowStyle;

/* margin begins each line after the first. */
void splice_write_flow(const json_t *value, const FlowStyle *style, const char *margin, Buf *out);
/* "key: value". */
void splice_write_member(const char *key, const json_t *value, const FlowStyle *style,
                         const char *margin, Buf *out);
