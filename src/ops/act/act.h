/* Carrying out an offer, by the same calls as its command. */
#pragma once

#include "kube/access.h"
#include "ops/kube/subject.h"

typedef struct {
    Connection *connection; /* in the subject's namespace */
    const Subject *subject;
    const char *cycle_namespace;
} Actor;

/* The right that the API server will ask for. */
Access offer_access(const Actor *actor, const json_t *offer);
typedef struct {
    const char *user;
    const char *reason;  /* optional */
    const char *content; /* optional: that of the diff which they were shown */
} Consent;

/* It does not wait for the controller. The message of a Go says what was done. */
Gate offer_take(const Actor *actor, const json_t *offer, const Consent *consent);
/* What a cycle of the NodeGroup would meet: {nodes: [NAME], predictions}; see drain_predict. */
json_t *cycle_preview(const Actor *actor, Err *err);
