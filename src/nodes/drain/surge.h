/* A second Pod for a single-replica Deployment, before its only one is evicted. The Pod is taken
 * out of its ReplicaSet, which then makes another, while Services and budgets go on selecting it.
 * The Deployment is never written, so no autoscaler or drift correction has anything to undo. */
#pragma once

#include "kube/client.h"

/* On the Pod, set in the same write that detaches it: {format, deployment, hash, owner}. */
#define ANNOTATION_SURGE "convoy.kumodo.io/surge"

/* *out is the Deployment that the Pod is of, or was detached from; NULL if there is none. */
bool surge_deployment(Kube *kube, const json_t *pod, json_t **out, Err *err);

/* These four are pure. */
bool surge_applies(const json_t *pod, const json_t *deployment);
/* Merge patches. The second is NULL unless the Pod is detached and not yet being deleted. */
json_t *surge_patch(const json_t *pod, const json_t *deployment);
json_t *surge_undo_patch(const json_t *pod);
/* When one of the Deployment's Pods is available in place of the detached one, or NEVER. */
Millis surge_relieved_at(const json_t *pod, const json_t *deployment, const json_t *candidates);

/* Also of a Pod that is being surged; NULL if it has no Deployment. The caller frees it. */
char *pod_deployment_name(const json_t *pod);
