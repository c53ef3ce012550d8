/* The planner: how runs, writes and failures change a Record, and what that allows to be deleted.
 * No I/O and no clock. */
#pragma once

#include "sync/plan/decide.h"

enum { DEFAULT_KEEP_HISTORY = 10 };

/* What the planner may ask about the world. */
typedef struct {
    const void *context;
    const Digest *owner;
    bool (*is_rendered)(const void *context, const Entry *entry);
    /* NULL if it is gone. */
    const LiveObject *(*live)(const void *context, const Entry *entry);
    /* Whether another Release is about to take it. */
    bool (*is_wanted)(const void *context, const Entry *entry);
} World;

/* Makes run, of which it takes over the strings, the current one, and moves the last to the
 * history. If it repeats a sync that is still going, the hooks that have run stay done. */
void plan_begin(Record *record, Run run, const World *world, const SyncPolicy *policy);
/* Names another stored render for the current run. */
void plan_set_bundle(Record *record, const BlobRef *bundle, const Digest *inputs);
/* Notes that the object is about to be written. */
Entry *plan_intend(Record *record, const ObjectId *id);
/* created: we know that this write, or one that was cut short before it, made the object. */
void plan_written(Record *record, Entry *entry, const char *uid, bool created);
void plan_applied(Record *record, Millis now);
void plan_fail(Record *record, const char *reason, const char *message, Millis now);
/* When a failed run is tried again, or NEVER. */
Millis plan_retry_at(const Run *run, const RetryPolicy *policy);
void plan_retry(Record *record, Millis now);
/* Records when pauses begin and end, for as long as the run has limits. True if it has changed. */
bool plan_note_pause(Run *run, bool paused, Millis now);
/* When a limit that runs from start passes; paused time does not count. NEVER during a pause. */
Millis plan_deadline(const Run *run, Millis start, Millis limit);

typedef enum {
    STRAY_LEAVE,  /* it stays, and stays listed */
    STRAY_DELETE, /* it goes to the delete path, which has the last word */
    STRAY_RETURN, /* a failed run adopted it: it stays, and is no longer ours */
} StrayPlan;

StrayPlan plan_stray(const Run *run, const Entry *entry, const SyncPolicy *policy);
/* Go, or the guard that forbids pruning what is not rendered. */
Gate plan_prune_guard(const Record *record, const World *world, const SyncPolicy *policy);

/* ref is a number, a renderRef or a revision; NULL means the current run. */
const Run *plan_find_run(const Record *record, const char *ref);
/* Where a failed current run falls back to by itself, or NULL. */
const Run *plan_fallback(const Record *record);
/* The newest good run of another render than the current and the rejected one, or NULL. */
const Run *plan_previous_good(const Record *record);
/* Whether a remembered sync has applied all of it, or a rollback or a pin has gone back to it. */
bool plan_was_applied(const Record *record, const Digest *render);
/* A run that has yet to begin, as far as plan_stray looks at it. */
Run plan_coming_run(const Record *record, RunKind kind);
