/* Discovery documents for a set of kinds, as an API server would give them. No I/O. */
#pragma once

#include "api/resource.h"
#include "base/json.h"
#include "base/str.h"

#define SERVED_GROUPS_TYPE "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"

/* Of /api if core, and otherwise of /apis. */
json_t *served_groups(const Resource *const *kinds, size_t count, bool core);
/* Of /apis/GROUP/VERSION; NULL if there is no kind in it. */
json_t *served_resources(const Resource *const *kinds, size_t count, const char *group,
                         const char *version);
/* "apps/v1" and "apps/v1/Deployment", sorted. */
void served_api_versions(const Resource *const *kinds, size_t count, StrList *out);
