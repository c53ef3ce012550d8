/* Cordons that remember who asked for them, so that nobody lifts another's. */
#pragma once

#include "kube/client.h"

/* The owners, with commas between them. */
#define ANNOTATION_CORDONED_BY "convoy.kumodo.io/cordoned-by"

/* owner is a name without a comma, such as "cyclenoderequest/NAMESPACE/NAME". Both may be repeated,
 * and succeed if the node is gone. A node that someone else has cordoned stays theirs. */
bool node_cordon(Kube *kube, const char *node, const char *owner, Err *err);
/* The cordon is lifted with its last owner. */
bool node_uncordon(Kube *kube, const char *node, const char *owner, Err *err);

/* owners is the annotation's value, or NULL. */
bool cordon_has_owner(const char *owners, const char *owner);

/* The merge patches that those two send, or NULL where there is nothing to do. */
json_t *cordon_patch(const json_t *node, const char *owner);
json_t *uncordon_patch(const json_t *node, const char *owner);
