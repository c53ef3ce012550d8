/* Asking what a sync would do, and showing the answer. */
#pragma once

#include "cli/deploy/runner.h"
#include "control/preview/release.h"

typedef enum {
    PREVIEW_DRY_RUN, /* a line for each object */
    PREVIEW_DIFF,    /* their fields too; any change is OUTCOME_DIFFERENT */
} PreviewMode;

/* prepared is how the making of runner->sync ended. Without a sync, the plan is empty. */
Outcome preview_show(Runner *runner, Gate prepared, PreviewMode mode);
/* Likewise for a Release, whose sync is made as the controller would make it. */
Outcome preview_show_release(Runner *runner, json_t *release, const PreviewOptions *options,
                             PreviewMode mode);

/* Puts the hooks that run first at the front, and marks what earlier hooks have left behind. */
void preview_place_hooks(json_t *plan, const Inventory *inventory);
