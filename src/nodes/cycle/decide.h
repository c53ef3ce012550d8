/* The pure half of node cycling: from a status, the Nodes and the cloud's groups to the next step.
 *
 * An entry is {name, providerId, nodeGroupName, privateIp}, as in a status. `nodes` maps the names
 * of the selected Nodes to their summaries. */
#pragma once

#include "base/json.h"
#include "gate/gate.h"
#include "nodes/provider/cloud.h"
#include "nodes/spec.h"

/* All that a request holds of a Node: name, providerId, created, privateIp, ready, deleting,
 * protected, foreignFinalizer, kubelet, boot, managedBy, cordonedBy, and detachedFrom (a group, if
 * a cycle took it out of one). A reimage counts as its creation. */
json_t *node_summary(json_t *node);
/* Of the Node that the entry means; NULL if that is not among them. */
const json_t *summary_of(const json_t *nodes, const json_t *entry);
json_t *entry_new(const json_t *summary, const char *group);
/* The key of status.healthChecks and preTerminationChecks. The caller frees it. */
char *entry_key(const json_t *entry);

/* Notes every present node in status.healthChecks as one that replaces nothing. */
void nodes_note_present(json_t *status, const json_t *nodes);
/* A new array of the summaries of those that came since. */
json_t *nodes_arrived(const json_t *status, const json_t *nodes);

/* Whether it was there before the batch, or has passed the request's health checks. */
bool node_is_admitted(const json_t *request, const json_t *summary);

/* Stop if a provider says of a group that its machines are not to be replaced. */
Gate groups_allow_cycle(const CloudGroups *groups);
/* Go if each machine of the groups is in service and has a Node. */
Gate group_settled(const json_t *nodes, const CloudGroups *groups);
/* Go if the groups can spare the current nodes: each of those is out of its group, `wanted` members
 * have arrived, and every member is Ready but for those that are to be replaced anyway. Without
 * groups it answers from the Nodes alone, and Go means that the cloud is worth asking. */
Gate replacements_ready(const json_t *status, const json_t *nodes, const CloudGroups *groups,
                        size_t wanted);

/* Stop if the current nodes have left their groups, and fewer replacements can still come. */
Gate replacements_are_coming(const json_t *status, const json_t *nodes, const CloudGroups *groups);
/* Go if as much of the group is Ready and admitted as it now desires, or did when that was `size`.
 * The entries in `leaving`, and those that the request has yet to take, count as they are. */
Gate capacity_gate(const json_t *request, const json_t *leaving, const json_t *nodes,
                   const CloudGroup *group, int64_t size);

typedef enum {
    FATE_REPLACE, /* detach it, and wait for its replacement */
    FATE_RETIRE,  /* its group has replaced it already */
    FATE_DROP,    /* nothing is left of it */
    FATE_UNCLEAR, /* someone else is doing something to it */
} NodeFate;

/* Of a listed node that is next. member and summary may be NULL. */
NodeFate node_fate(const CloudInstance *member, bool machine_exists, const json_t *summary);

typedef enum {
    REMEDY_RELEASE,   /* only the marks are left */
    REMEDY_ATTACH,    /* and look again */
    REMEDY_TERMINATE, /* no Node will use the machine again */
    REMEDY_REMOVE,    /* the Node has outlived its machine */
    REMEDY_WAIT,      /* the machine is on its way in or out, or its Node has yet to notice */
} Remedy;

/* For a node that a cycle may have touched. member and summary may be NULL. */
Remedy node_remedy(const CloudInstance *member, bool machine_exists, const json_t *summary);
/* A new array of the entries that a request may have touched. */
json_t *nodes_touched(const json_t *status);

/* Whether a request starts another batch while that many of its nodes are being drained, and it has
 * taken that many in all. The first batch is the trial, so nothing overlaps it. */
bool batch_is_due(int64_t concurrency, size_t running, size_t taken, size_t available);

/* The phase of a CycleNodeStatus that follows a completed one. */
const char *termination_next_phase(const char *phase, const CycleSettings *settings);
/* Whether its Node may be deleted already, so that the only way is on. */
bool termination_is_committed(const char *phase);

/* When a period ends that began at a stored time, which lacks its fraction of a second. */
Millis deadline_after(const char *stamp, Millis period);
/* The pause before the next look at something that cannot be watched, and has taken so long. */
Millis poll_delay(Millis waited, Millis most);
