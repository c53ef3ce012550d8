/* What a renderer may ask of the Release's cluster, with the Release's rights. */
#pragma once

#include "api/resource.h"
#include "base/json.h"

typedef enum {
    SCOPE_NAMESPACE,
    SCOPE_CLUSTER,
    SCOPE_UNSERVED, /* the cluster does not know the kind */
    SCOPE_EITHER,   /* there is no cluster to ask */
} KindScope;

typedef struct ClusterView {
    /* An array of all that a namespace has of a kind. A change to them gives a new render. */
    json_t *(*list)(void *context, const Resource *resource, const char *namespace, Err *err);
    bool (*scope_of)(void *context, const char *group, const char *kind, KindScope *out, Err *err);
    void *context;
} ClusterView;
