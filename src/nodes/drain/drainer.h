/* What the files of a drain share. */
#pragma once

#include "base/map.h"
#include "io/task.h"
#include "kube/informer.h"
#include "nodes/drain/drain.h"

enum { PODS_AT_ONCE = 16 };

/* Of a kind that the account may lack the right to. It starts when it is first read. */
typedef struct {
    Informer *informer;
    Mutex reading;
    Millis forbidden_until; /* on the steady clock */
} OptionalWatch;

struct Drainer {
    Kube *kube;
    OptionalWatch budgets, attachments;
    uint64_t budget_changes;
    LIST_HEAD(, Drain) drains;
};

/* What is known of one Pod's way out. */
typedef struct {
    bool late; /* it came after the evictions began */
    bool evicted;
    bool surge_weighed;
    Gate refusal; /* the last; Go if there was none */
    uint64_t budget_changes;
    Informer *replacements;
} Departure;

struct Drain {
    LIST_ENTRY(Drain) link;
    Drainer *drainer;
    void (*wake)(void *context);
    void *context;
    Informer *node, *pods;
    bool evicting, had_volumes;
    Map departures; /* by UID */
};

extern const char *const drain_pod_fields[];

/* A new array, or NULL if they cannot be read. */
json_t *drainer_budgets(Drainer *drainer);
/* Sends a merge patch. *out (optional) is the result, or NULL if that Pod is gone. */
bool drainer_patch_pod(Drainer *drainer, const json_t *pod, const json_t *patch, json_t **out,
                       Err *err);

/* Go, and both are set, if there is work to do; *node stays NULL if there is none. */
Gate drain_observe(Drain *drain, const DrainRules *rules, json_t **node, json_t **pods);
Millis drain_retry_at(const DrainRules *rules);
/* Stop if the server refused for good, otherwise Wait. */
Gate drain_failure(const DrainRules *rules, const Err *err);
