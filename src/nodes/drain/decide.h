/* The pure half of a drain: what to do about each Pod, and about the volumes that stay behind. */
#pragma once

#include "base/json.h"
#include "gate/gate.h"

/* Borrowed for one call. Zero is a plain drain. */
typedef struct {
    /* A cycleSettings, of which ignoreNamespaces, ignorePodsLabels and labelsToRemove are read. */
    const json_t *settings;
    /* A Pod that its budget holds is deleted once it has been unready this long; 0 is never. */
    Millis unhealthy_after;
    Millis retry_after; /* of a refused eviction, unless a watch says so sooner; default 5 s */
    bool waits;         /* the method is Wait, so Cyclops's do-not-disrupt holds too */
    bool surge;         /* a single-replica Deployment gets a second Pod before its first goes */
} DrainRules;

/* "Pod shop/web-0", for messages. */
typedef struct {
    char text[330];
} PodName;

PodName pod_name(const json_t *pod);
bool pod_is_ready(const json_t *pod);
/* The owner reference of its controller if that is of this kind, otherwise NULL. */
json_t *pod_controller(const json_t *pod, const char *kind);
/* Whether the scheduler would put it on a cordoned node. */
bool pod_tolerates_cordon(const json_t *pod);
size_t pod_claim_count(const json_t *pod);

typedef enum {
    POD_STAYS,   /* it belongs to the node, has finished, or can never be seen to end */
    POD_LEAVING, /* it is being deleted */
    POD_TO_EVICT,
} PodFate;

/* node may be NULL. *changes_at is lowered to the time at which the answer changes by itself. */
PodFate pod_fate(const json_t *pod, const json_t *node, Millis now, Millis *changes_at);
/* From when its budget no longer protects it, or NEVER. */
Millis pod_forfeits_at(const json_t *pod, const DrainRules *rules);

bool budget_covers(const json_t *budget, const json_t *pod);
/* The name of a budget that would refuse the Pod's eviction, or NULL. Two that cover one Pod refuse
 * whatever they allow. */
const char *budget_in_the_way(const json_t *pod, const json_t *budgets);

typedef enum {
    EVICTION_DONE,   /* accepted, or that Pod is gone */
    EVICTION_BUDGET, /* a budget does not allow it */
    EVICTION_LATER,  /* anything else that may pass */
    EVICTION_REFUSED,
} EvictionResult;

/* code is 0 if no reply came, and status is the reply's body or NULL. */
EvictionResult eviction_result(int code, const json_t *status);
/* What the server says of the budget, which names it; NULL if no budget is the cause. */
const char *eviction_budget_cause(const json_t *status);

/* The annotation by which a Pod asks to be waited for, or NULL. *ends_at is lowered to when that
 * runs out by itself. */
const char *pod_protection(const json_t *pod, const DrainRules *rules, Millis now, Millis *ends_at);
/* Waits for those Pods, and for a Node that is marked itself. node may be NULL. */
Gate undisruptable_gate(const json_t *node, const json_t *pods, const DrainRules *rules,
                        Millis now);
/* The merge patch that takes labelsToRemove off the Pod, or NULL if it has none of them. */
json_t *label_removal_patch(const json_t *pod, const DrainRules *rules);
/* attachments is an array of the cluster's VolumeAttachments, or NULL. */
Gate volumes_gate(const json_t *node, const json_t *pods, const json_t *attachments, Millis until,
                  Millis now);
