/* Follows the nested apps of a Bundle. */
#include "render/nested/nested.h"
#include "source/files/trail.h"
#include "sync/produce/produce.h"
#include "sync/store/store.h"

/* A run's render may be missing, if a kill came before it was stored. */
static bool load_last_render(void *context, Render *out, Err *err)
{
    trail_doubt();
    Inventory *inventory = context;
    if (!inventory_load(inventory, err))
        return false;
    const Record *record = &inventory->record;
    for (size_t age = 0; age <= record->history_count; age++) {
        AUTO_BUNDLE Bundle stored = {0};
        if (!inventory_load_bundle(inventory, record_run(record, age), &stored, err))
            return false;
        if (stored.revision) {
            *out = stored.render;
            stored.render = (Render){0};
            return true;
        }
    }
    return true;
}

bool bundle_follow_apps(Inventory *inventory, const Content *content, Bundle *bundle, Err *err)
{
    if (!nested_is_followed(content->release))
        return true;
    Nesting nesting = {content, bundle->forces_namespace, inventory ? load_last_render : NULL,
                       inventory};
    json_t *result = nested_translate(&nesting, &bundle->render, err);
    bundle->nested = json_is_object(result) ? result : NULL;
    return result;
}
