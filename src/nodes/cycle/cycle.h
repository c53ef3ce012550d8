/* The engine of node cycling. Its two steps are level-triggered: each stores what it is about to
 * do, does all that can be done now, and gives the wall time at which to run it again, or NEVER. */
#pragma once

#include "gate/gate.h"
#include "kube/informer.h"
#include "nodes/cycle/slack.h"
#include "nodes/cycle/view.h"
#include "nodes/drain/drain.h"
#include "nodes/provider/cloud.h"

typedef struct {
    Millis check_timeout;   /* of one health check or trigger */
    Millis settle_limit;    /* for nodes and machines to agree, and for healing */
    Millis scale_up_limit;  /* for a batch's replacements, and for an error that may pass */
    Millis cycling_timeout; /* of a node, where its settings give none */
    Millis unhealthy_after; /* see DrainRules */
    Millis eviction_retry;
    Millis longest_retry; /* between two tries, or two looks at what cannot be watched */
    Millis keep_for;      /* a Successful request, from its creation; NEVER is for good */
} CycleLimits;

typedef struct {
    Kube *kube;
    Cloud *cloud;
    Drainer *drainer;
    Slack *slack; /* may be NULL */
    const char *namespace;
    CycleLimits limits;
    Informer *requests, *statuses, *groups;
    NodeViews views;
    /* By a request's name: false while it queues for its group, true once it has it. */
    json_t *claims;
    void (*event)(Kube *kube, const json_t *object, bool warning, const char *reason,
                  const char *message);
    bool (*query_holds)(Kube *kube, const char *namespace, const json_t *settings, Err *err);
} CycleHost;

/* What is remembered of one object between steps. A restart loses nothing that matters with it. */
typedef struct {
    void (*wake)(void *context); /* must not wait */
    void *context;
    const char *reason;   /* of the last wait */
    Millis waiting_since; /* for that reason; this and the next two are by the steady clock */
    Millis failing_since, next_query;
    unsigned failures;
    NodeView *view;
    Map drains; /* by node */
    Millis drained_at;
    char *server_version; /* of the API server */
    /* Of a request. */
    bool detached; /* the current batch is */
    char *query_trouble;
    /* Of a CycleNodeStatus. */
    Millis next_machine_check, next_workload_check;
} CycleMemory;

/* From a task. */
void cycle_memory_clear(CycleMemory *memory);

/* Whether a step has anything to do for a request or a CycleNodeStatus. */
bool cycle_is_open(const json_t *object);
/* When a Successful request is to be deleted, or NEVER. */
Millis cycle_request_expiry(const CycleHost *host, const json_t *request);
/* The request that a CycleNodeStatus belongs to, or NULL. */
json_t *cycle_parent(const CycleHost *host, const json_t *child);
/* The first NodeGroup with the request's cloud groups, or NULL. */
const json_t *cycle_group_of(const CycleHost *host, const json_t *request);

/* Pauses, windows and freezes: the request's own, and those of every NodeGroup that it overlaps. */
Gate cycle_time_gate(const CycleHost *host, json_t *request);
/* The API server's, or NULL. The caller frees it. */
char *cycle_server_version(const CycleHost *host, Err *err);

Millis cycle_request_step(CycleHost *host, CycleMemory *memory, json_t *request);
Millis cycle_status_step(CycleHost *host, CycleMemory *memory, json_t *child);
/* Lifts the autoscaler protection that no request needs any more. False if some is left. */
bool protection_sweep(CycleHost *host);
