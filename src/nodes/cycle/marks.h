/* What a cycle writes on Nodes, apart from cordons. */
#pragma once

#include "kube/client.h"

/* Beside the autoscaler's annotation: the request that set it. */
#define ANNOTATION_PROTECTED_BY "convoy.kumodo.io/protected-by"

/* These are pure. Each gives a merge patch, or NULL where there is nothing to do. */
typedef json_t *NodePatchFn(const json_t *node, const char *argument);

/* The finalizer, and the group to which the machine would go back. */
json_t *mark_detached(const json_t *node, const char *group);
/* The label of a node that is cleared to be drained. */
json_t *mark_terminating(const json_t *node, const char *request);
/* Takes off both of the former. */
json_t *mark_released(const json_t *node, const char *unused);
/* Leaves a node alone that has the autoscaler's annotation already. */
json_t *mark_protected(const json_t *node, const char *request);
/* Leaves what another request or a person set. A NULL request stands for any. */
json_t *mark_unprotected(const json_t *node, const char *request);

/* which is {name, providerId}, as in a status. A Node of that name on another machine counts as
 * gone; without a providerId any will do. *out is NULL if it is gone. */
bool node_fetch(Kube *kube, const json_t *which, json_t **out, Err *err);
/* Succeeds if it is gone. changed is optional. */
bool node_mark(Kube *kube, const json_t *which, NodePatchFn *patch, const char *argument,
               bool *changed, Err *err);
/* Deletes it, and then takes off our finalizer. */
bool node_remove(Kube *kube, const json_t *which, Err *err);
