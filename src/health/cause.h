/* Why a workload is not healthy, from its Pods and events. */
#pragma once

#include "base/json.h"

typedef struct {
    char text[MESSAGE_SIZE]; /* "Pod web-1: container app cannot pull image x: not found" */
    /* Borrowed from pods, and set if that container's last log lines would explain more. */
    const char *log_pod, *log_container;
    bool log_previous;
} Cause;

/* The most telling trouble in an array of Pods: image pull, bad configuration, crash loop or
 * failure with its exit code, unschedulable, not ready. False if they show none. */
bool cause_from_pods(const json_t *pods, Cause *out);
/* The newest warning in an array of core/v1 Events, such as a quota that refuses Pods. */
bool cause_from_events(const json_t *events, Cause *out);
/* Whether a message has a cause from above that waiting will not mend: a container that cannot be
 * pulled, started or kept running. */
bool cause_is_lasting(const char *message);
/* Adds the last few lines of a container's log to the text. */
void cause_add_log(Cause *cause, const char *log);
