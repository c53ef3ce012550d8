/* What the steps of requests and CycleNodeStatuses see of their Nodes and the cloud. Those with the
 * same selector share one watch, and the cloud's answers. */
#pragma once

#include "kube/client.h"
#include "nodes/provider/cloud.h"

#include <sys/queue.h>

typedef struct NodeView NodeView;
/* Zero is empty, as it is again once all its views are closed. */
typedef LIST_HEAD(, SharedView) NodeViews;

/* selector is a text, and "" for all Nodes. wake must not wait. */
NodeView *node_view_open(NodeViews *views, Kube *kube, const char *selector,
                         void (*wake)(void *context), void *context);
/* From a task. NULL is fine. */
void node_view_close(NodeView *view);
const char *node_view_selector(const NodeView *view);

/* A copy of the Nodes' summaries, by name. */
json_t *node_view_nodes(NodeView *view, Err *err);
/* As the cloud described it after the Nodes last changed, and at most that long ago. It is valid
 * until the next wait. */
const CloudGroups *node_view_group(NodeView *view, Cloud *cloud, const char *group, Millis most_age,
                                   Err *err);
