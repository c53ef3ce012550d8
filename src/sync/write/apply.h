/* The one write path. */
#pragma once

#include "sync/state/engine.h"

/* name is NULL for a POST. The caller frees it. */
char *item_write_path(const Item *item, const char *name, bool dry_run);
/* Names its file and itself in *err, and returns false. */
bool item_blame(const Item *item, Err *err);
/* For a write whose reply was lost: whether it created object. */
bool made_by_us_since(const json_t *object, Millis since);
/* Writes the item and notes the result in its entry, which must exist. */
bool apply_item(Sync *sync, Item *item, Err *err);
/* apply_item, unless it finds an object there that is to be left alone. */
bool apply_unless_left_alone(Sync *sync, Item *item, Err *err);
/* Notes that object is the result of writing the item. */
bool item_written(Sync *sync, Item *item, const json_t *object, bool created, Err *err);
/* The object as the server would store it. It succeeds and fails as apply_item would. *replaces is
 * set if that takes a replacement. notes (optional) gets what the write would remove or keep beyond
 * the manifest; with it an adoption's removals are shown too, which takes a request more. */
json_t *apply_preview(Sync *sync, const Item *item, bool *replaces, StrList *notes, Err *err);

/* stuck_pods.c. A StatefulSet does not replace a Pod before that is ready, even when its template
 * has moved on. So a revision that never starts would block both the rollback and the fix. */
/* Whether the set waits for that Pod, which is not ready and of another revision than it wants. */
bool pod_holds_up_set(const json_t *set, const json_t *pod);
/* Whether, besides, it has never been ready or keeps crashing, so that nothing is lost with it. */
bool pod_is_stuck(const json_t *set, const json_t *pod);
/* Deletes such Pods. set is the result of a write; one that is made again may adopt Pods. What
 * cannot be done is a warning. */
void replace_stuck_pods(Sync *sync, const Item *item, const json_t *set, bool made_again);
