/* Where text goes in, or comes out of, a list or mapping. Private to the splice files. */
#pragma once

#include "base/json.h"
#include "graph/model/outline.h"

/* Each function below changes text once, after which top no longer describes it. */
typedef struct {
    Buf text;
    Outline top;
} Draft;

/* parent is a mapping with a key, or a list with NULL. */
void draft_add(Draft *draft, const Outline *parent, const char *key, const json_t *value);
/* next is an item of a flow list. */
void draft_insert(Draft *draft, const Outline *next, const json_t *value);
/* old is the value of a member. */
void draft_replace(Draft *draft, const Outline *old, const json_t *value);
/* Makes a block list of one item in place of an empty value of the top mapping, or, if old is NULL,
 * under a new key. */
void draft_start_list(Draft *draft, const Outline *old, const char *key, const json_t *item);
/* first is an item of a list, or a key of a mapping. */
void draft_remove(Draft *draft, const Outline *parent, const Outline *first);

/* The form of new text. Keys keep their order, and lines end in LF. */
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
