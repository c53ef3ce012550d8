#include "control/kinds.h"

#include "control/cluster/cluster.h"
#include "control/fleet/fleet.h"
#include "control/rules/rule_set.h"
#include "control/stream/stream.h"

/* A kind may use those before it, and is freed before them. */
void kinds_open(Controller *controller)
{
    controller->rule_sets = reconciler_new(&rule_set_ops, controller);
    controller->local_rule_sets = reconciler_new(&local_rule_set_ops, controller);
    sources_open(controller);
    controller->clusters = reconciler_new(&cluster_ops, controller);
    controller->update_streams = reconciler_new(&update_stream_ops, controller);
    controller->releases = reconciler_new(&release_ops, controller);
    controller->templates = reconciler_new(&template_ops, controller);
    controller->fleets = reconciler_new(&fleet_ops, controller);
}

void kinds_close(Controller *controller)
{
    while (!SLIST_EMPTY(&controller->kinds))
        reconciler_free(SLIST_FIRST(&controller->kinds));
    free(TAKE(controller->sources));
}
