/* What a Pod prints, and what must be masked in that. */
#pragma once

#include "kube/client.h"

typedef struct {
    const char *namespace, *pod, *container;
    bool previous;
    size_t lines, bytes; /* at most; the last lines, and the first bytes of those */
    Millis timeout;
} LogQuery;

/* Not masked. The caller frees it. */
char *pod_read_log(Kube *kube, const LogQuery *query, Err *err);
/* Learns the Secrets that it was given. False if one cannot be read, and so not masked. */
bool pod_learn_secrets(Kube *kube, const json_t *pod, Redactor *redactor, Err *err);
