/* Emptying one node. Each stage is level-triggered: it does what can be done now and answers Go
 * when it is complete, Wait with what it waits for, or Stop. After a Wait, call it again on a wake
 * or at look_again. A Drain keeps nothing that a restart needs, and the time limit is the caller's.
 */
#pragma once

#include "gate/gate.h"
#include "kube/client.h"
#include "nodes/drain/decide.h"

/* What the drains of one cluster share: its disruption budgets and VolumeAttachments, if the
 * account may watch them. */
typedef struct Drainer Drainer;
typedef struct Drain Drain;

/* Sends nothing until it is used. */
Drainer *drainer_new(Kube *kube);
/* After all its drains. From a task. */
void drainer_free(Drainer *drainer);

/* Go if every Pod of the node could go now. Otherwise Wait, with REASON_WAITING_FOR_PODS,
 * REASON_BLOCKED_BY_BUDGET and the budget's name, or REASON_CLUSTER_ERROR. It changes nothing. */
Gate drain_forecast(Drainer *drainer, const char *node, const DrainRules *rules);

/* The Pods that are bound to a node now. */
json_t *drainer_list_pods(Drainer *drainer, const char *node, Err *err);
/* Whether the node is known to have no Pod that a drain would evict or wait for. */
bool drain_is_needless(Drainer *drainer, const char *node);

/* Watches the node and its Pods. wake is called when a stage may answer differently; it must not
 * wait. */
Drain *drain_start(Drainer *drainer, const char *node, void (*wake)(void *context), void *context);
/* It waits for the watches to end, so call it from a task. NULL is fine. It undoes nothing. */
void drain_free(Drain *drain);

/* The stages, in their order. The node should be cordoned. One task at a time may be in them. */
Gate drain_await_pods(Drain *drain, const DrainRules *rules);
Gate drain_remove_labels(Drain *drain, const DrainRules *rules);
Gate drain_evict(Drain *drain, const DrainRules *rules);
/* Go also once the wall time `until` has come. */
Gate drain_await_volumes(Drain *drain, const DrainRules *rules, Millis until);

/* For every exit on which the node stays: gives surged Pods back to their Deployments. It needs no
 * Drain, may be repeated, and finds what a killed process left. */
bool drain_undo(Drainer *drainer, const char *node, Err *err);
