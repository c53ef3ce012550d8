/* A Release's position in its update graph, as status.updates keeps it. No I/O.
 *
 * The inventory records a sync before its first write, and the status only afterwards. So the
 * position is the status, brought forward by the syncs that it has yet to hear of. */
#pragma once

#include "base/json.h"
#include "base/str.h"

enum { WALK_MOST_FAILED = 64 };

/* Zero is nowhere yet. Versions are as graph/update.h has them. */
typedef struct {
    char *name;     /* of the chart or artifact that the versions are of; NULL for Git tags */
    char *version;  /* of the last sync that began */
    char *declared; /* as it was when spec.updates was last there */
    char *target;   /* rendered or about to be, and not begun */
    char *retry;
    char *request; /* the last one that was handled */
    StrList failed;
    int64_t sync; /* the number of the last one that is accounted for */
} Walk;

/* updates may be NULL. Replaces what walk held. */
void walk_read(Walk *walk, const json_t *updates);
json_t *walk_to_json(const Walk *walk) NEVER_NULL;
void walk_clear(Walk *walk);

/* The version in a revision's label ("web-1.2.0", "web:1.2.0@1a2b3c4", "v1.2.0@1a2b3c4"), or NULL.
 * The caller frees it. */
char *walk_version_of(const Walk *walk, const char *revision);
/* history is what history_list gives. */
void walk_follow(Walk *walk, const json_t *history);
/* That revision is what is deployed, though it may have needed no sync. */
void walk_arrive(Walk *walk, const char *revision);
void walk_set_failed(Walk *walk, const char *version, bool failed);
