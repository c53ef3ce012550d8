/* The rules for single kinds, and what they share. Private to this folder. */
#pragma once

#include "health/health.h"

Verdict verdict(Health health, const char *format, ...) PRINTF(2, 3);
Verdict verdict_healthy(void);
Verdict verdict_not_observed(const json_t *object);
Verdict verdict_being_deleted(const json_t *object);
Verdict verdict_final(Verdict settled);
/* "summary: " and the condition's message or reason, or the summary alone. */
Verdict verdict_from_condition(Health health, const char *summary, const json_t *condition);
bool condition_is(const json_t *condition, const char *status);
/* Whether holder, a status or a condition, speaks of an older generation than the object's. */
bool generation_is_behind(const json_t *holder, const json_t *object);

Verdict assess_deployment(const json_t *deployment);
Verdict assess_stateful_set(const json_t *set);
Verdict assess_daemon_set(const json_t *set);
Verdict assess_replica_set(const json_t *set);
Verdict assess_job(const json_t *job);
Verdict assess_cron_job(const json_t *cron_job);
Verdict assess_pod(const json_t *pod);

Verdict assess_claim(const json_t *claim);
Verdict assess_service(const json_t *service);
Verdict assess_ingress(const json_t *ingress);
Verdict assess_autoscaler(const json_t *autoscaler);
Verdict assess_disruption_budget(const json_t *budget);
Verdict assess_definition(const json_t *definition);
Verdict assess_api_service(const json_t *service);

Verdict assess_own_kind(const json_t *object);
Verdict assess_node_group(const json_t *group);

/* What is wrong with one Pod, from the least telling to the most. */
typedef enum {
    TROUBLE_NONE,
    TROUBLE_STARTING,
    TROUBLE_POD_FAILED, /* evicted, say; such Pods linger long after they were replaced */
    TROUBLE_NOT_READY,
    TROUBLE_UNSCHEDULABLE,
    TROUBLE_EXIT,
    TROUBLE_CONFIGURATION,
    TROUBLE_IMAGE,
} TroubleKind;

typedef struct {
    TroubleKind kind;
    char text[MESSAGE_SIZE];
    size_t own_words; /* where text goes on with what the container itself said; 0 if it does not */
    const char *log_container; /* borrowed; set if its log would explain more */
    bool log_previous;
} Trouble;

void pod_find_trouble(const json_t *pod, Trouble *out);

typedef struct Completion Completion;

/* How a custom resource tells that it has run to its end; NULL if it need not. */
const Completion *completion_find(const char *group, const char *kind, const json_t *object);
Verdict completion_assess(const Completion *rule, const json_t *object);

/* Of a rule's ruleExpression and messageExpression, if it has them. */
bool expression_check(const json_t *rule, Err *err);
/* For an entry of healthCheckExprs, or the rules that health_rule_for has joined. */
Verdict expression_assess(const json_t *rule, const json_t *object);

#define SCRIPT_MAX_BYTES (64 * KIB)

/* Argo CD's health scripts. source is a JSON string. This one compiles it, and runs nothing. */
bool script_check(const json_t *source, Err *err);
/* A script may well fail on an object with nothing in it, but it has to end within the caps. */
bool script_ends(const json_t *source, Err *err);
/* The script's own verdict, or HEALTH_UNKNOWN with why it gave none. */
Verdict script_assess(const json_t *source, const json_t *object);
