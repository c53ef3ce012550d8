/* NodeGroups, CycleNodeRequests and CycleNodeStatuses: their names, the marks that they leave on
 * Nodes, and what makes one valid. No I/O. Errors are ERR_INPUT, in Cyclops's words where it has
 * some, since scripts match on them. */
#pragma once

#include "api/resource.h"
#include "base/json.h"
#include "base/str.h"
#include "base/time.h"

extern const Resource resource_node_groups, resource_cycle_requests, resource_cycle_statuses,
    resource_nodes;

#define CYCLE_API_VERSION "atlassian.com/v1"
#define CYCLE_DEFAULT_NAMESPACE "kube-system"

/* On requests and CycleNodeStatuses, for as long as there is something to undo or complete. */
#define CYCLE_FINALIZER "convoy.kumodo.io/heal"
/* On old nodes. */
#define CYCLE_NODE_FINALIZER "cyclops.atlassian.com/finalizer"
#define ANNOTATION_NODE_GROUP "cyclops.atlassian.com/nodegroup" /* the cloud's group */
#define LABEL_TERMINATE "cyclops.atlassian.com/terminate"       /* the request's name */
/* On new nodes, both "true". */
#define ANNOTATION_SCALE_DOWN_DISABLED "cluster-autoscaler.kubernetes.io/scale-down-disabled"
#define ANNOTATION_PROTECTION_MANAGED "cyclops.atlassian.com/annotation-managed"
/* "true" on a NodeGroup: set neither of those. */
#define ANNOTATION_NO_PROTECTION "cyclops.atlassian.com/disable-annotation-management"
/* "true" on a Pod that the method Wait waits for. */
#define ANNOTATION_DO_NOT_DISRUPT "cyclops.atlassian.com/do-not-disrupt"
/* On a Node: when a cycle last gave its machine a new image in place. */
#define ANNOTATION_REIMAGED "convoy.kumodo.io/reimaged"
/* On a request for a NodeGroup's target: that target. */
#define ANNOTATION_TARGET_IMAGE "convoy.kumodo.io/target-image"
#define ANNOTATION_TARGET_KUBERNETES "convoy.kumodo.io/target-kubernetes-version"
/* "true" on one that takes nodes off that target again. */
#define ANNOTATION_ROLLBACK "convoy.kumodo.io/rollback"
/* On a request, the prefix of its name; on a CycleNodeStatus, its request's name. */
#define LABEL_CYCLE_NAME "name"
/* On a request. */
#define ANNOTATION_CYCLE_REASON "reason"
#define ANNOTATION_CLIENT_VERSION "client.api.version"
#define CYCLE_CLIENT_VERSION "1.0.0"

/* status.phase of both kinds. A new object has none. */
#define PHASE_PENDING "Pending"
#define PHASE_SUCCESSFUL "Successful"
#define PHASE_FAILED "Failed"
/* Of a request. */
#define PHASE_INITIALISED "Initialised"
#define PHASE_SCALING_UP "ScalingUp"
#define PHASE_CORDONING_NODE "CordoningNode"
#define PHASE_WAITING_TERMINATION "WaitingTermination"
#define PHASE_HEALING "Healing"
/* Of a CycleNodeStatus. */
#define PHASE_WAITING_PODS "WaitingPods"
#define PHASE_REMOVING_LABELS "RemovingLabelsFromPods"
#define PHASE_DRAINING_PODS "DrainingPods"
#define PHASE_DELETING_NODE "DeletingNode"
#define PHASE_TERMINATING_NODE "TerminatingNode"

/* Whether a request or a CycleNodeStatus is Successful or Failed. */
bool cycle_is_finished(const json_t *object);

bool cycle_is_rollback(const json_t *request);
/* What convoy has stored on either kind beside its status, which Cyclops's CRDs would prune. A new
 * mapping. */
#define ANNOTATION_CYCLE_STATE "convoy.kumodo.io/state"
json_t *cycle_state(const json_t *object) NEVER_NULL;
/* The annotation's value, or NULL for an empty state. The caller frees it. */
char *cycle_state_text(const json_t *state);

/* Who else replaces this Node, and what to use instead; NULL if nobody does. */
const char *node_managed_by(const json_t *node);

#define VOLUME_DETACH_DEFAULT_TIMEOUT (5 * MINUTE)

/* spec.cycleSettings, but for the lists that a drain reads for itself. */
typedef struct {
    bool wait; /* the method is Wait, not Drain */
    bool surge, in_place;
    int64_t concurrency; /* as written */
    Millis timeout;      /* as written; 0 or less means the controller's */
    Millis volume_detach_timeout, workload_timeout; /* 0: do not wait */
} CycleSettings;

/* Of any of the three kinds. */
bool cycle_settings_parse(const json_t *object, CycleSettings *out, Err *err);
/* Go's syntax, which unlike duration_parse allows a minus. */
bool cycle_duration_parse(const char *text, Millis *out, Err *err);

/* The following take a NodeGroup or a request. */

/* Adds the cloud's groups to an empty list: sorted, each once. */
void cycle_cloud_groups(const json_t *object, StrList *out);
/* Whether both name the same set of them. */
bool cycle_same_group(const json_t *a, const json_t *b);
/* Whether they have one in common. */
bool cycle_groups_overlap(const json_t *a, const json_t *b);
/* spec.nodeSelector or spec.selector. */
const json_t *cycle_selector(const json_t *object);
/* All that can be told from the spec alone: settings, a selector that is neither empty nor
 * malformed, a group in the cloud, and the checks' periods. The schedule is left to its gate. */
bool cycle_spec_check(const json_t *object, Err *err);

/* What the controller asks of a new request: its name, its client's version and its spec. */
bool cycle_request_check(const json_t *request, Err *err);
/* Why the observer skips a group. nodes is an array of Nodes, of which metadata is enough; those
 * that the group does not select are passed over. */
bool node_group_check(const json_t *group, const json_t *nodes, Err *err);
/* Why a request from cycle_request_from_group is not to be created. nodes is as above. */
bool cycle_request_check_new(const json_t *request, const json_t *nodes, Err *err);
/* The same, but for the nodes. */
bool cycle_request_check_form(const json_t *request, Err *err);
