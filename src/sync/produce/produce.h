/* From content to a Bundle. */
#pragma once

#include "render/content.h"
#include "sync/store/bundle.h"
#include "sync/store/inventory.h"

/* Whether to render a chart again that has the inputs of a stored render. */
typedef struct {
    bool always;
    bool unasked; /* nobody asked for this sync, so a lookup revives no rolled back render */
    bool without_secrets; /* with always: its lookups get stand-ins for the values of Secrets */
} Rerender;

/* Fills in all but the revision, mutations and hooks. */
bool bundle_produce(Inventory *inventory, const Content *content, Rerender rerender, Bundle *out,
                    Err *err);
/* Its last step, if the Release follows nested apps. inventory (optional) has what held apps keep.
 */
bool bundle_follow_apps(Inventory *inventory, const Content *content, Bundle *bundle, Err *err);
