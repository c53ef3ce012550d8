/* The newest JSON text under each key, and what has changed since a reader last asked. No I/O. */
#pragma once

#include "base/json.h"
#include "base/map.h"

/* Past this many remembered removals they are forgotten, and earlier readers start afresh. */
enum { JOURNAL_MOST_REMOVALS = 10000 };

/* Zero is empty. */
typedef struct {
    Map entries;
    uint64_t position;  /* rises with each change */
    uint64_t forgotten; /* removals up to this position are no longer known */
    size_t removals;
} Journal;

/* A NULL value removes the key. */
void journal_put(Journal *journal, const char *key, const json_t *value);
/* A new tree, or NULL. */
json_t *journal_get(const Journal *journal, const char *key);
/* A new array of the values whose keys have that prefix, in the order of the keys. */
json_t *journal_list(const Journal *journal, const char *prefix);
/* {position, whole, changes: {KEY: value or null}}. With whole, the reader drops what it had. */
void journal_write_since(const Journal *journal, uint64_t since, Buf *out);
void journal_free(Journal *journal);
