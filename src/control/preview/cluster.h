/* The way to a remote Cluster, by the controller's own code, for one who may read its Secret. */
#pragma once

#include "kube/client.h"

typedef struct ClusterVisit ClusterVisit;

/* key is "NAMESPACE/NAME". Borrows kube. */
ClusterVisit *cluster_visit_open(Kube *kube, const char *key, Err *err);
Kube *cluster_visit_kube(const ClusterVisit *visit);
/* NULL is fine. */
void cluster_visit_close(ClusterVisit *visit);
