/* Asking what a sync would do, and showing the answer. */
#pragma once

#include "cli/deploy/runner.h"
#include "ops/diff/diff.h"

typedef enum {
    PREVIEW_DRY_RUN, /* a line for each object */
    PREVIEW_DIFF,    /* their fields too; any change is OUTCOME_DIFFERENT */
} PreviewMode;

/* One step of a plan: a line, and for a diff its fields. */
void preview_add_step(const json_t *step, PreviewMode mode, Text *out);

/* prepared is how the making of runner->sync ended. Without a sync, the plan is empty. */
Outcome preview_show(Runner *runner, Gate prepared, PreviewMode mode);
/* Likewise for a Release, whose sync is made as the controller would make it. */
Outcome preview_show_release(Runner *runner, json_t *release, const PreviewOptions *options,
                             PreviewMode mode);
