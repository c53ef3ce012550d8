/* A kind at one API version, and the paths of its objects. */
#pragma once

#include "base/json.h"

typedef struct {
    const char *group; /* "" for the core group */
    const char *version, *kind, *plural;
    bool namespaced;
} Resource;

extern const Resource resource_leases, resource_secrets, resource_config_maps, resource_namespaces,
    resource_pods, resource_events, resource_crds, resource_storage_classes;
/* The one kind of convoy's own that a sync reads. The rest are in names.h. */
extern const Resource resource_releases;

/* What a CRD defines at one of its spec.versions. It borrows from both. */
Resource resource_of_crd(const json_t *crd, const json_t *version);

/* "v1" or "apps/v1". The caller frees it. */
char *resource_api_version(const Resource *resource) NEVER_NULL;
/* An empty namespace means all of them, and a NULL name the collection. The caller frees it. */
char *resource_path(const Resource *resource, const char *namespace, const char *name) NEVER_NULL;
/* Appends "?key=value" or "&key=value" to a path from resource_path. Does nothing without a value.
 */
void path_add_query(char **path, const char *key, const char *value);
