/* A finalizer for the Secrets without which a Release could not be deleted. A namespace that is
 * being deleted would otherwise lose them before its Releases have gone. Only the controller adds
 * it, and the label lets it find those that nothing needs any more. */
#pragma once

#include "kube/client.h"

#define IN_USE "convoy.kumodo.io/in-use" /* both the finalizer and the label */

bool secret_is_in_use(const json_t *secret);
/* For one that is about to be written whole. */
void secret_mark_in_use(json_t *secret);
/* For one that exists, of which secret is at least the metadata as last read. release (optional)
 * is noted on it as its user. */
bool secret_set_in_use(Kube *kube, const json_t *secret, bool in_use, const char *release,
                       Err *err);
