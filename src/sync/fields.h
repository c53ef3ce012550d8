/* What metadata.managedFields tells us, and the edits to it that keep server-side apply truthful.
 */
#pragma once

#include "base/json.h"
#include "sync/identity.h"

#define REPLICAS_MANAGER FIELD_MANAGER "-replicas"

/* A digest of the fields that our last apply still owns; none if we never applied the object.
 * Whoever changes or removes such a field takes it out of our set, so this changes exactly when
 * the object has drifted, and can be told from metadata alone. */
Digest fields_fingerprint(const json_t *object);
bool fields_own_replicas(const json_t *object);
/* Whether nobody but us has written anything but its status. */
bool fields_only_ours(const json_t *object);
/* Whether someone else may have added fields to it. */
bool fields_edited(const json_t *object);

/* Server-side apply turns a mapping whose last field it removes into null. This gives the merge
 * patch that removes our fields from the mappings which desired has as {}, or NULL. */
json_t *fields_emptying_patch(const json_t *live, const json_t *desired);

/* The managedFields that live should have before desired is applied, or NULL if they are fine.
 * - With adopt, the fields of the tool that deployed it before become ours, so that those which
 *   desired lacks go away.
 * - If desired has no spec.replicas, we let go of it without removing it, so the count stays. */
json_t *fields_rearrange(const json_t *live, const json_t *desired, bool adopt);
/* Removes from object, the result of an apply, what adopting it would remove. False if no earlier
 * tool has fields in it. */
bool fields_drop_inherited(json_t *object);
