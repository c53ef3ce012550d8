/* A source's credentials, from the Secrets and ConfigMaps beside it. */
#pragma once

#include "control/runtime/state.h"

/* The text that the {kind?, name, key} at field names, in object's namespace; resource is the kind
 * by default. Leaves *out alone if there is no such field. */
bool source_read_reference(const Controller *controller, const json_t *object, const char *field,
                           const Resource *resource, char **out, Err *err);
/* Changes with the parts of the spec that source_read_remote depends on. */
Digest source_access_digest(const json_t *object);
/* Free it with remote_free. What is missing or empty is ERR_INPUT. */
Remote *source_read_remote(const Controller *controller, const SourceKind *kind,
                           const json_t *object, Err *err);
