/* Which kinds a cluster serves. A group whose aggregated API is down hides no other. */
#pragma once

#include "api/resource.h"
#include "kube/client.h"

typedef struct Discovery Discovery;

Discovery *discovery_new(Kube *kube);
void discovery_free(Discovery *discovery);

/* Reads the cluster's list again, unless a reading that began at most max_age ago is at hand.
 * Tasks that ask together share one reading. NEVER reads it only the first time. */
bool discovery_refresh(Discovery *discovery, Millis max_age, Err *err);

/* NULL if not served; a NULL version means the preferred one. Resources live as long as discovery.
 */
const Resource *discovery_find(const Discovery *discovery, const char *group, const char *version,
                               const char *kind);
/* A resource that will be served once its CRD is established. */
const Resource *discovery_expect(Discovery *discovery, const Resource *resource);
/* Whether the kind has a status subresource at that version. */
bool discovery_has_status(const Discovery *discovery, const Resource *resource);
/* Whether an API of that group is registered but not answering, so that its kinds are unknown. */
bool discovery_is_down(const Discovery *discovery, const char *group);
/* One such group, or NULL. */
const char *discovery_any_down(const Discovery *discovery);

/* Every namespaced kind that can be listed, at its preferred version. The caller frees the array.
 */
const Resource **discovery_listable(const Discovery *discovery, size_t *count);
/* Every kind, at each of its versions. The caller frees the array. */
const Resource **discovery_served(const Discovery *discovery, size_t *count);
