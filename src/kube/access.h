/* What `kubectl auth can-i` asks. */
#pragma once

#include "api/resource.h"
#include "kube/client.h"

typedef struct {
    const char *verb;
    const Resource *resource;
    const char *namespace, *name; /* NULL or "" for all */
} Access;

/* False if the server has not answered within a few seconds. */
bool kube_may(Kube *kube, const Access *access, bool *allowed, Err *err);
