/* Where a request and each of its nodes stand, for people. No I/O. */
#pragma once

#include "base/json.h"

typedef enum {
    NODE_STATE_QUEUED,    /* no batch has taken it */
    NODE_STATE_REPLACING, /* its replacement is awaited, or its pre-termination checks */
    NODE_STATE_EMPTYING,  /* it has a CycleNodeStatus */
    NODE_STATE_FAILED,
    NODE_STATE_DONE,
    NODE_STATE_UNKNOWN, /* the request and the CycleNodeStatuses were seen at different moments */
} NodeState;

/* It borrows from the objects. */
typedef struct {
    const char *name;
    NodeState state;
    const char *step;     /* one word */
    const char *detail;   /* what it waits for, or what went wrong; may be "" */
    const json_t *status; /* its CycleNodeStatus, or NULL */
} NodeProgress;

/* One for each of status.nodesToTerminate. statuses is an array of CycleNodeStatuses, of which
 * those of other requests are passed over. The caller frees the result. */
NodeProgress *cycle_progress(const json_t *request, const json_t *statuses, size_t *count);

/* What a request or a CycleNodeStatus waits for, or what went wrong with it; may be "". */
const char *cycle_detail(const json_t *object);
