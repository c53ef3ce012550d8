#include "sync/produce/produce.h"

#include "gate/schedule/window.h"
#include "io/zones.h"
#include "sync/produce/chart.h"
#include "sync/produce/cluster_view.h"
#include "sync/produce/fleet_file.h"
#include "sync/store/store.h"

static bool check_schedule(const Bundle *bundle, Err *err)
{
    return !bundle->schedule || schedule_check(bundle->schedule, zone_load, err) ||
           err_wrap(err, "the content's schedule");
}

bool bundle_produce(Inventory *inventory, const Content *content, Rerender rerender, Bundle *out,
                    Err *err)
{
    *out = (Bundle){.namespace = xstrdup(content->namespace)};
    const json_t *policy = json_at(content->release, "spec.syncPolicy");
    out->namespace_metadata = json_deep_copy(json_at(policy, "namespaceMetadata"));
    out->waits_for_kinds = json_bool(policy, "waitForKinds", false);
    bool ok = fleet_file_read(content, out, err);
    Content resolved = *content;
    resolved.name = content->name ?: inventory->name;
    resolved.namespace = out->namespace;
    resolved.render_in_cluster = chart_produce;
    resolved.ask_cluster = chart_ask_cluster;
    resolved.context = &(ChartTarget){inventory, rerender, out};
    CLEANUP(view_target_free) ViewTarget seen = {.inventory = inventory, .out = out};
    ClusterView view = cluster_view_of(&seen);
    resolved.cluster = &view;
    resolved.schedule = &out->schedule;
    if (!ok || !content_render(&resolved, &out->render, err) || !check_schedule(out, err) ||
        !bundle_follow_apps(inventory, &resolved, out, err)) {
        bundle_free(out);
        return false;
    }
    return true;
}
