/* The pure half of a drain: what to do about each Pod, and about the volumes that stay behind. */
#pragma once

#include "base/json.h"
#include "gate/gate.h"

#define REASON_WAITING_FOR_PODS "WaitingForPods"
#define REASON_DRAINING "Draining"
#define REASON_BLOCKED_BY_BUDGET "BlockedByBudget"
#define REASON_WAITING_FOR_SURGE "WaitingForSurge"
#define REASON_WAITING_FOR_VOLUMES "WaitingForVolumes"
#define REASON_DRAIN_FAILED "DrainFailed"

#define ANNOTATION_DO_NOT_DISRUPT "cyclops.atlassian.com/do-not-disrupt"

/* Borrowed for one call. Zero is a plain drain. */
typedef struct {
    /* A cycleSettings, of which ignoreNamespaces, ignorePodsLabels and labelsToRemove are read. */
    const json_t *settings;
    /* A Pod that its budget holds is deleted once it has been unready this long; 0 is never. */
    Millis unhealthy_after;
    Millis retry_after; /* of a refused eviction, unless a watch says so sooner; default 5 s */
    bool surge;         /* a single-replica Deployment gets a second Pod before its first goes */
    bool machine_gone;  /* nothing runs there any more, so every stage is complete */
} DrainRules;
