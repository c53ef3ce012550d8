/* Names in convoy's own API, for the controller and for the commands that talk to it. */
#pragma once

#include "api/resource.h"

extern const Resource resource_fleets, resource_release_templates, resource_clusters,
    resource_rule_sets, resource_global_rule_sets, resource_update_streams;

/* A new value asks for a fetch and a sync. The controller echoes it in status.lastHandledSyncAt
 * once the conditions beside it are about that sync. */
#define ANNOTATION_SYNC_REQUESTED "convoy.kumodo.io/sync-requested-at"
/* With the same value as the former: run helm again, though its inputs have not changed. */
#define ANNOTATION_RERENDER_REQUESTED "convoy.kumodo.io/rerender-requested-at"
/* Likewise: the render that this sync finds may prune over half of the Release. */
#define ANNOTATION_MASS_PRUNE_REQUESTED "convoy.kumodo.io/mass-prune-allowed-at"
/* If set, only that revision may. */
#define ANNOTATION_MASS_PRUNE_REVISION "convoy.kumodo.io/mass-prune-revision"
/* The value of a sync request, a space, and the only content that it is for, as status.content.id.
 */
#define ANNOTATION_SYNC_CONTENT "convoy.kumodo.io/sync-content"
/* A new value asks for a rollback, and is echoed in status.lastHandledRollbackAt. */
#define ANNOTATION_ROLLBACK_REQUESTED "convoy.kumodo.io/rollback-requested-at"
/* The renderRef to go back to; by default the last healthy one. */
#define ANNOTATION_ROLLBACK_TO "convoy.kumodo.io/rollback-to"
/* The value of either request, a space, and the user who made it. On a CycleNodeRequest, that
 * user alone. */
#define ANNOTATION_REQUESTED_BY "convoy.kumodo.io/requested-by"
/* With the value of either request: that one need not wait for a window. It needs the reason. */
#define ANNOTATION_IGNORE_WINDOW "convoy.kumodo.io/ignore-window-at"
#define ANNOTATION_IGNORE_WINDOW_REASON "convoy.kumodo.io/ignore-window-reason"
/* A Release whose UpdateStream is not automatic may take every step up to this version. */
#define ANNOTATION_UPDATE_TO "convoy.kumodo.io/update-to"
/* A new value has that version tried again if it has failed, and is echoed in
 * status.updates.lastHandledUpdateAt. */
#define ANNOTATION_UPDATE_REQUESTED "convoy.kumodo.io/update-requested-at"

/* Beside spec.paused, for the message of REASON_PAUSED. */
#define ANNOTATION_PAUSE_REASON "convoy.kumodo.io/pause-reason"

/* On a Fleet: the status.heldRemoval that may go ahead. */
#define ANNOTATION_REMOVAL_ALLOWED "convoy.kumodo.io/allow-mass-prune"
/* On a Release in a stage that needs approval: the status.content.id that may be synced. */
#define ANNOTATION_APPROVED_CONTENT "convoy.kumodo.io/approved-content"
#define ANNOTATION_APPROVED_BY "convoy.kumodo.io/approved-by"
#define ANNOTATION_APPROVED_AT "convoy.kumodo.io/approved-at"
/* On a Fleet's Releases. The labels are left out where a name is too long for one. */
#define ANNOTATION_FLEET_SPEC "convoy.kumodo.io/fleet-spec"
#define ANNOTATION_GENERATOR "convoy.kumodo.io/generator"
#define LABEL_FLEET "convoy.kumodo.io/fleet"
#define LABEL_TEMPLATE "convoy.kumodo.io/template"
#define LABEL_CLUSTER "convoy.kumodo.io/cluster"

/* On the controller's Leases: what their names begin with, and how many shards there are. */
#define LABEL_ELECTION "convoy.kumodo.io/election"
#define ANNOTATION_SHARDS "convoy.kumodo.io/shards"

#define FINALIZER "convoy.kumodo.io/finalizer"
