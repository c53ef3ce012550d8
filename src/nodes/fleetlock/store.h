/* Semaphores on Leases, one for each group. Every write is a compare-and-swap. */
#pragma once

#include "io/task.h"
#include "kube/list.h"
#include "nodes/drain/drain.h"
#include "nodes/fleetlock/semaphore.h"

/* The label "true" on those Leases, and the annotation that holds the semaphore. */
#define LOCK_MARK "convoy.kumodo.io/fleetlock"

typedef struct {
    Kube *kube;
    const char *namespace;
    Mutex contended;
} LockStore;

/* The caller frees it. */
char *lock_lease_name(const char *group);
Collection lock_leases(const LockStore *store);
json_t *lock_semaphore_of(const json_t *lease, Err *err);

/* Reads the group's semaphore afresh, or starts an empty one, has edit (optional) change it, and
 * stores any change. If another writer came first it does all that again. So edit must be
 * repeatable, and must expect to find its own change, as after a lost reply. Gives the result. */
typedef void LockEdit(void *context, json_t *semaphore);
json_t *lock_change(LockStore *store, const char *group, LockEdit *edit, void *context, Err *err);

/* The owner of a holder's cordon: "fleetlock/NAMESPACE/GROUP/TICKET". The caller frees it. */
char *lock_cordon_owner(const LockStore *store, const char *group, const char *ticket);
/* Undoes a drain for a ticket that is no longer among the holders. It may be repeated. */
bool lock_restore_node(LockStore *store, Drainer *drainer, const char *group, const char *ticket,
                       const char *node, Err *err);
/* Takes the slot from a holder, then restores its Node. */
bool lock_release(LockStore *store, Drainer *drainer, const char *group, const json_t *holder,
                  Err *err);
