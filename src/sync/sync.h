/* The sync engine. A Sync holds one validated render. Each sync_step looks at the cluster, does all
 * that the gates allow, and answers with the gate that it ended at; the caller steps again when it
 * is woken or when look_again comes. Progress is recorded in the inventory, so a step may be killed
 * anywhere. `convoy apply` and the controller differ only in their SyncHost. */
#pragma once

#include "health/health.h"
#include "sync/plan/policy.h"
#include "sync/produce/produce.h"
#include "sync/state/host.h"

/* Mutates and validates, and takes over *bundle whatever the result. Writes nothing. */
Sync *sync_new(Inventory *inventory, Bundle *bundle, const SyncPolicy *policy, const SyncHost *host,
               Err *err);

typedef enum { STORED_RESUME, STORED_ROLLBACK, STORED_PIN } StoredUse;

/* A sync of a stored render; see history_resolve for ref. A rollback without one goes to the last
 * healthy render. Where there is no such render, the error is ERR_INPUT. */
Sync *sync_new_stored(Inventory *inventory, StoredUse use, const char *ref,
                      const SyncPolicy *policy, const SyncHost *host, Err *err);
/* A sync that deletes all that the inventory lists, in reverse order, and then the inventory. Its
 * hooks are those of the stored render, with lifecycle (optional) in place of the stored one. */
Sync *sync_new_removal(Inventory *inventory, const json_t *lifecycle, const SyncPolicy *policy,
                       const SyncHost *host);
/* A sync that only looks at what the inventory lists, for sync_observe. */
Sync *sync_new_observer(Inventory *inventory, const SyncHost *host);
void sync_free(Sync *sync);

/* Go: everything is applied and pruned. Wait: step again later. Stop: it failed; if look_again is
 * not NEVER, a later step may do better. It does not wait for the last wave's health. */
Gate sync_step(Sync *sync);
/* Fails the run for a reason of the host's own: REASON_SYNC_TIMED_OUT or REASON_UNHEALTHY. The next
 * steps record that and run the syncFailed hooks. */
void sync_fail(Sync *sync, const Gate *why);
/* The automatic rollback of a run that has failed and whose hooks are done, with the same policy
 * and host. Without one, err->text is empty unless the policy called for it. */
Sync *sync_fall_back(Sync *sync, Err *err);
/* Brings sync_health and sync_status up to date, causes included, and writes nothing. */
bool sync_observe(Sync *sync, Err *err);

/* What a step would do, checked by the server's dry run; writes nothing. *gate is Go, or the Stop
 * that the step would end in. Gives NULL with *err if the cluster could not be asked. Each element:
 *   {action: create | update | adopt | replace | unchanged | prune | keep | hook, object: "Service
 * a/b", group, kind, namespace, name, wave, note?, before?, after?} in the order of the sync.
 * before and after are whole objects without status and bookkeeping, with the values of Secrets
 * masked. */
json_t *sync_preview(Sync *sync, Gate *gate, Err *err);
/* Likewise, and sets in `written` each object that would be written, unmasked and with all that the
 * server adds, by its ObjectId.key. */
json_t *sync_preview_writes(Sync *sync, json_t *written, Gate *gate, Err *err);
/* All that it knows to be secret. */
const Redactor *sync_secrets(const Sync *sync);
/* No I/O. Its objects in their order, and then its hooks, with the values of Secrets masked. */
json_t *sync_manifests(const Sync *sync);

typedef struct {
    Verdict worst; /* its message names the object and the cause */
    size_t healthy, total;
    Millis look_again; /* when the cause is worth looking up again */
} SyncHealth;

/* No I/O, but it starts to look for causes in the background, and wakes the host with them. */
SyncHealth sync_health(Sync *sync);

/* No I/O, so it may be called during a step. Has the shape of a Release's status:
 *   {revision, renderRef?, resources, waveCount, lastAppliedAt?, retries?,
 *    hooks?: [{object, point, state, startedAt, message?}],
 *    waves: [{number, state, applied, healthy?, resources, readyResources?, startedAt,
 *             completedAt?, message?}]}   only the waves that have started */
json_t *sync_status(Sync *sync);
/* [{object, group, kind, namespace, name, wave, state: Synced | Pending | Drifted | Missing |
 *   Orphaned | Terminating, health?, message?}] in the order of the sync. No I/O. */
json_t *sync_objects(Sync *sync);
/* No I/O. For a sync that is complete: Go, or the first object that is not as it was applied. */
Gate sync_drift_gate(const Sync *sync);
/* The inventory's account of the last sync, for an observer: Go, or why it is not complete. */
Gate sync_recorded_gate(const Sync *sync);

/* For the controller. */

/* Makes the next step begin again from the first wave, with fresh time limits. */
void sync_restart(Sync *sync);
void sync_set_policy(Sync *sync, const SyncPolicy *policy);
/* That of the content's fleet.yaml, or NULL. It is for the host's time gate. */
const json_t *sync_schedule(const Sync *sync);
/* Whether its render came from the history, and not from the source. */
bool sync_is_stored(const Sync *sync);
const char *sync_revision(const Sync *sync);
/* That revision gives the same render. */
void sync_set_revision(Sync *sync, const char *revision);
bool sync_renders(const Sync *sync, const char *key);

/* That of its objects and hooks; a renderRef is the start of it. */
const Digest *sync_id(const Sync *sync);
/* When the recorded sync has been unhealthy for that long, or NEVER. A limit of 0 is none. */
Millis sync_health_deadline(const Sync *sync, Millis limit);
