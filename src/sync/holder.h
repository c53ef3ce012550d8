/* What only one object can have: a node port, a cluster IP, or whatever a webhook keeps unique. */
#pragma once

#include "sync/engine.h"

bool holder_may_explain(const Err *refusal);
/* *err holds the refusal of a Service's successor. Succeeds if all that is wrong with it is that
 * the old one still has its ports or addresses. */
bool holder_is_predecessor(Sync *sync, const Item *item, Err *err);
/* *err holds that refusal of the item. Succeeds if the holder was about to be pruned and is gone,
 * or gives it up in this sync; in a dry run, if it would. Otherwise *err names the holder. */
bool holder_make_way(Sync *sync, const Item *item, bool dry_run, Err *err);
