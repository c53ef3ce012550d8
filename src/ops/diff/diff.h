/* What a sync would do. */
#pragma once

#include "control/preview/release.h"
#include "ops/kube/release.h"

/* The plan of sync_preview, with the hooks that run first at the front, and `hook: true` on what
 * earlier hooks left behind; or NULL. *gate says what would stop the sync, or why there is no plan.
 */
json_t *diff_of_sync(const Connection *connection, const Inventory *inventory, Sync *sync,
                     Gate *gate);
/* Likewise for the sync that the controller would make. inventory is loaded. */
json_t *diff_of_release(const Connection *connection, const Inventory *inventory, json_t *release,
                        const PreviewOptions *options, Gate *gate);

bool diff_changes_anything(const json_t *plan);
bool diff_step_removes(const json_t *step);
bool diff_step_runs_hook(const json_t *step);
