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

/* The keys that one reader is shown. */
typedef struct {
    bool (*shows)(const void *context, const char *key);
    const void *context;
} KeyFilter;

/* Those with that prefix, sorted. */
StrList journal_keys(const Journal *journal, const char *prefix, KeyFilter filter);
bool journal_has_news(const Journal *journal, uint64_t since, KeyFilter filter);
/* The members "position", "whole" and "changes": {KEY: value or null}. With whole, the reader drops
 * what it had. */
void journal_write_since(const Journal *journal, uint64_t since, KeyFilter filter, Buf *out);
void journal_free(Journal *journal);
