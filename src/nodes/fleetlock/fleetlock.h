/* Reboot slots for the FleetLock protocol. All state is in the cluster, and replicas are equals:
 * each drains every holder's Node, and any may answer any call. */
#pragma once

#include "gate/gate.h"
#include "kube/client.h"

typedef struct FleetLock FleetLock;

/* Borrowed until fleetlock_stop. */
typedef struct {
    const char *namespace;   /* of the Leases */
    const char *config_file; /* read again as it changes; without one, only the default group */
    int64_t slots;           /* of that group */
    Millis hold;             /* how long pre-reboot waits for a drain before it says so */
} FleetLockSettings;

/* Fails only on a bad configuration. */
FleetLock *fleetlock_start(Kube *kube, const FleetLockSettings *settings, Err *err);
/* No call may be under way. Drains stay as they are, for the next start or another replica. */
void fleetlock_stop(FleetLock *lock);

/* Go: the client holds a slot, its Node is drained, and it may reboot. */
Gate fleetlock_pre_reboot(FleetLock *lock, const char *group, const char *id);
/* Go: the client holds no slot, or does so only until its Node is Ready. */
Gate fleetlock_steady_state(FleetLock *lock, const char *group, const char *id);

/* NULL if it is ready. It does not wait. */
const char *fleetlock_why_not_ready(const FleetLock *lock);
