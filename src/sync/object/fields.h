/* What metadata.managedFields tells us, and the edits to it that keep server-side apply truthful.
 */
#pragma once

#include "base/json.h"
#include "sync/object/identity.h"

#define REPLICAS_MANAGER FIELD_MANAGER "-replicas"
/* Holds what a manifest lacks and the cluster does not allow to be cleared. */
#define KEPT_MANAGER FIELD_MANAGER "-kept"

/* Whether an entry of managedFields is that of our apply. */
bool fields_entry_is_ours(const json_t *entry);
/* Sets, as in field_set.h. The former is borrowed, and may be NULL. */
json_t *fields_of_ours(const json_t *object);
json_t *fields_of_others(const json_t *object) NEVER_NULL;
/* A manager that is not convoy's and owns a field of that set, or NULL. */
const char *fields_other_owner(const json_t *object, const json_t *set);
/* The set of that manager's apply among entries, made if need be at the version of ours. */
json_t *fields_ensure_set(json_t *entries, const char *manager);

/* A digest of the fields that our last apply still owns; none if we never applied the object.
 * Whoever changes or removes such a field takes it out of our set, so this changes exactly when
 * the object has drifted, and can be told from metadata alone. */
Digest fields_fingerprint(const json_t *object);
/* One that no object has, for an entry that is to count as drifted. */
#define FINGERPRINT_OF_DRIFT digest_of_text("")
/* What it would be if nobody had taken spec.replicas from us. */
Digest fields_fingerprint_with_replicas(const json_t *object);
bool fields_own_replicas(const json_t *object);
bool fields_others_own_replicas(const json_t *object);
/* Whether a patch of ours owns fields, which fields_rearrange would give to our apply. */
bool fields_have_patch_of_ours(const json_t *object);
/* Whether nobody but us has written anything but its status. */
bool fields_only_ours(const json_t *object);

/* writers.c */
/* Whether that manager is a tool with which people edit. */
bool manager_is_person(const char *manager);
/* The fields that others have set and we have not, without those that controllers set as a matter
 * of course: [{manager, fields: [path]}], or NULL. */
json_t *fields_added(const json_t *object);
/* Whether there are any. */
bool fields_edited(const json_t *object);

/* Server-side apply turns a mapping whose last field it removes into null. This gives the merge
 * patch that removes our fields from the mappings which desired has as {}, or NULL. */
json_t *fields_emptying_patch(const json_t *live, const json_t *desired);

/* The managedFields that live should have before desired is applied, or NULL if they are fine.
 * - With adopt, the fields of the tool that deployed it before become ours, so that those which
 *   desired lacks go away.
 * - If desired has no spec.replicas, we give up owning it without removing it, so the count stays.
 */
json_t *fields_rearrange(const json_t *live, const json_t *desired, bool adopt);
/* The server checks an apply against each API version that managedFields names. This gives them
 * all at one version, or NULL if they are. */
json_t *fields_at_version(const json_t *live, const char *api_version);
/* Removes from object, the result of an apply, what adopting it would remove. False if no earlier
 * tool has fields in it. */
bool fields_drop_inherited(json_t *object);
