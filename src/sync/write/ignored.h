/* The fields that SyncPolicy.ignored picks: no write undoes a change to them, and it is no drift.
 */
#pragma once

#include "sync/state/engine.h"

/* If the object exists and has such fields, replaces *body, where NULL is the item's own, by one
 * with their live values. It can be applied only to the version that was read, so *retry says that
 * a conflict is worth another try. */
bool ignored_keep(Sync *sync, const Item *item, bool dry_run, char **body, bool *retry, Err *err);
/* Of the rules that are for the item; none if there are none. */
Digest ignored_digest(const Sync *sync, const Item *item);
/* Made when it is first needed. */
Ignoring *ignoring_of(const Item *item);

/* ignored_drift.c. After observe_all: finds out which changed objects have really drifted. Gives
 * the wall time at which to do so again, though no watch has news, or NEVER. */
Millis ignored_judge_drift(Sync *sync);
