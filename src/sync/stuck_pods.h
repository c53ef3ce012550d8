/* A StatefulSet does not replace a Pod before that is ready, even when its template has moved on.
 * So a revision that never starts would block both the rollback and the fix. */
#pragma once

#include "sync/engine.h"

/* Whether the set waits for that Pod, which is not ready and of another revision than it wants. */
bool pod_holds_up_set(const json_t *set, const json_t *pod);
/* Whether, besides, it has never been ready or keeps crashing, so that nothing is lost with it. */
bool pod_is_stuck(const json_t *set, const json_t *pod);
/* Deletes such Pods. set is the result of a write; one that is made again may adopt Pods. What
 * cannot be done is a warning. */
void replace_stuck_pods(Sync *sync, const Item *item, const json_t *set, bool made_again);
