/* The kinds that the dashboard watches, and the parts of their objects that it keeps and sends. A
 * spec may also hold Helm values, URLs or keys. No I/O. */
#pragma once

#include "api/resource.h"

typedef struct {
    const Resource *resource;
    bool of_nodes;
} WatchedKind;

enum { WATCHED_KINDS = 7 };
extern const WatchedKind watched_kinds[WATCHED_KINDS];
/* NULL if it is none of them. */
const Resource *watched_resource(const char *kind);

/* Each gives a new tree, and takes what the one before it gives. */
/* What calendars, forecasts and offers are made from. It stays in the server. */
json_t *facts_of(const json_t *object) NEVER_NULL;
/* What an object's own page shows. */
json_t *excerpt_of(const json_t *facts) NEVER_NULL;
/* What every page holds of it. There may be thousands of Releases, so theirs are short. */
json_t *row_of(const json_t *facts) NEVER_NULL;
