#include "control/preview/cluster.h"

#include "api/names.h"
#include "control/cluster/cluster.h"
#include "control/preview/idle_controller.h"
#include "kube/list.h"

struct ClusterVisit {
    Controller *controller;
    Kube *kube;
};

static Kube *connect_to(Controller *controller, const char *key, Err *err)
{
    AUTO_FREE char *namespace = xstrndup(key, strcspn(key, "/"));
    const char *name = key + strlen(namespace) + (key[strlen(namespace)] == '/');
    AUTO_JSON json_t *object = NULL;
    if (!kube_read(controller->kube, &resource_clusters, namespace, name, NULL, &object, err))
        return NULL;
    Cluster *cluster = object ? (Cluster *)reconciler_take(controller->clusters, object) : NULL;
    if (!cluster || !cluster->remote) {
        err_set(err, "it no longer exists as a remote Cluster");
        return NULL;
    }
    return cluster_connect(cluster, object, err) ? connection_kube(cluster->connection) : NULL;
}

ClusterVisit *cluster_visit_open(Kube *kube, const char *key, Err *err)
{
    Controller *controller = idle_controller_new(kube, false, err);
    if (!controller)
        return NULL;
    ClusterVisit *visit = NEW(ClusterVisit);
    *visit = (ClusterVisit){controller, connect_to(controller, key, err)};
    if (visit->kube)
        return visit;
    err_wrap(err, "its objects are in Cluster %s", key);
    cluster_visit_close(visit);
    return NULL;
}

Kube *cluster_visit_kube(const ClusterVisit *visit)
{
    return visit->kube;
}

void cluster_visit_close(ClusterVisit *visit)
{
    if (visit)
        idle_controller_free(visit->controller);
    free(visit);
}
