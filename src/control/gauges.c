#include "control/gauges.h"

#include "base/metrics.h"
#include "control/cluster/cluster.h"
#include "control/release/release.h"
#include "control/runtime/shards.h"

static Metric queue_depth = {"convoy_queue_depth", "Objects that wait for a worker.", METRIC_GAUGE,
                             .labels = {"kind"}};
static Metric queue_busy = {"convoy_queue_running", "Objects that are being reconciled.",
                            METRIC_GAUGE, .labels = {"kind"}};
static Metric watch_failing = {"convoy_watch_failing", "1 while the kind cannot be listed.",
                               METRIC_GAUGE, .labels = {"kind"}};
static Metric leader = {"convoy_leader", "1 on the replica that leads.", .type = METRIC_GAUGE};
static Metric shards_held = {"convoy_shards_held", "Shards that this replica holds.",
                             .type = METRIC_GAUGE};
static Metric clusters = {"convoy_clusters", "Clusters that this replica looks after.",
                          METRIC_GAUGE, .labels = {"reachable"}};

static void count_clusters(const Controller *controller)
{
    Series *up = SERIES(clusters, "true"), *down = SERIES(clusters, "false");
    up->value = down->value = 0;
    MAP_EACH (&controller->clusters->objects, slot) {
        const Cluster *cluster = slot->value;
        if (!cluster->managed.foreign && !cluster_is_untried(cluster))
            (cluster->reachable ? up : down)->value++;
    }
}

void gauges_collect(void *context)
{
    Controller *controller = context;
    KINDS_EACH (controller, reconciler) {
        const char *kind = reconciler->ops->resource->kind;
        SERIES(queue_depth, kind)->value = (double)queue_waiting(reconciler->queue);
        SERIES(queue_busy, kind)->value = (double)queue_running(reconciler->queue);
        SERIES(watch_failing, kind)->value = informer_failure(reconciler->informer) != NULL;
    }
    SERIES(leader, NULL)->value = controller_holds(controller, 0);
    SERIES(shards_held, NULL)->value =
        controller->shard_count ? (double)shard_set_size(controller->held) : 1;
    count_clusters(controller);
    releases_collect(controller);
}
