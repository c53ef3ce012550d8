#include "sync/produce/produce.h"

#include "sync/produce/chart.h"
#include "sync/produce/fleet_file.h"
#include "sync/store/store.h"

bool bundle_produce(Inventory *inventory, const Content *content, Rerender rerender, Bundle *out,
                    Err *err)
{
    *out = (Bundle){.namespace = xstrdup(content->namespace)};
    bool ok = fleet_file_read(content, out, err);
    Content resolved = *content;
    resolved.name = content->name ?: inventory->name;
    resolved.namespace = out->namespace;
    resolved.render_in_cluster = chart_produce;
    resolved.context = &(ChartTarget){inventory, rerender, out};
    if (!ok || !content_render(&resolved, &out->render, err) ||
        !bundle_follow_apps(inventory, &resolved, out, err)) {
        bundle_free(out);
        return false;
    }
    if (content->reads)
        content->reads->lookups = json_incref(out->chart.lookups);
    return true;
}
