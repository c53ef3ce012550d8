/* What a Release's next sync would do, worked out by the controller's own code in this process. */
#pragma once

#include "base/digest.h"
#include "base/json.h"
#include "gate/gate.h"
#include "sync/object/target.h"

typedef struct {
    bool allow_file_sources, allow_mass_prune, rerender;
    bool manifests;          /* give sync_manifests in place of the plan */
    const char *rollback_to; /* a renderRef: preview the rollback to that, and need no source */
    Digest *content;         /* optional: gets what status.content.id would be */
} PreviewOptions;

/* As sync_preview, but where there is no plan the answer is NULL and *gate says why. It reads with
 * target's credentials, as the Release's account if that names one, and writes nothing. */
json_t *release_preview(Target *target, json_t *object, const PreviewOptions *options, Gate *gate);
