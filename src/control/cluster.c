/* Cluster: where Releases go. */
#include "control/api.h"
#include "control/publish.h"
#include "control/state.h"
#include "io/loop.h"

#define CHECK_EVERY (5 * MINUTE)
#define RETRY_AFTER (10 * SECOND)

static void cluster_changed(Tracked *tracked, const json_t *object)
{
    (void)object;
    releases_wake_all(tracked->controller);
}

static Millis cluster_reconcile(Tracked *tracked, json_t *object)
{
    Err err;
    AUTO_FREE char *version = kube_version(tracked->controller->kube, &err);
    AUTO_JSON json_t *status = status_new(object);
    json_set_text(status, "kubernetesVersion", version);
    status_add_condition(status, object, "Ready", version ? CONDITION_TRUE : CONDITION_FALSE,
                         version ? "Connected" : "Unreachable",
                         version ? "the API server answers" : err.text);
    bool written = tracked_write_status(tracked, object, status, &err);
    return clock_now() + (version && written ? CHECK_EVERY : RETRY_AFTER);
}

const KindOps cluster_ops = {&resource_clusters, sizeof(Tracked),   4,
                             cluster_changed,    cluster_reconcile, NULL};
