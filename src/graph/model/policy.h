/* policy.yaml, format 1. */
#pragma once

#include "graph/model/document.h"
#include "graph/model/limit.h"

enum { POLICY_FORMAT = 1, POLICY_MAX_RULES = 20000, POLICY_MAX_STEPS = 100 };

typedef enum {
    RULE_ADD_EDGE,
    RULE_REMOVE_EDGE,
    RULE_REMOVE_INCOMING,
    RULE_REMOVE_RELEASE,
    RULE_BARRIER,
    RULE_DEADEND,
    RULE_THROTTLE,
    RULE_ROLLOUT,
    RULE_PAUSE,
    RULE_ALIAS,
} RuleAction;

typedef struct {
    RuleAction action;
    int line;
    const char *from;               /* NULL for every edge into to */
    const char *to;                 /* also the version of those actions that take one */
    const char *reason;             /* or NULL */
    Limit limit;                    /* throttle, rollout */
    GraphPause pause;               /* pause */
    const char *payload, *basearch; /* alias; basearch may be NULL */
} PolicyRule;

/* Strings are borrowed from the document's root. */
typedef struct {
    int64_t serial;
    int serial_line;
    bool automatic;
    PolicyRule *rules; /* in the file's order */
    size_t rule_count;
} GraphPolicy;

/* Checks all that needs no other file, but for the stream's name. Free out even on failure. */
bool graph_policy_parse(const GraphDocument *document, GraphPolicy *out);
void graph_policy_free(GraphPolicy *policy);
/* As it is spelled in the file. */
const char *rule_action_name(RuleAction action);
