/* What the files of the FleetLock server share. */
#pragma once

#include "base/map.h"
#include "kube/informer.h"
#include "nodes/fleetlock/fleetlock.h"
#include "nodes/fleetlock/store.h"

/* Drains the Node of one holder, for as long as that holder is draining. */
typedef struct {
    FleetLock *lock;
    char *group, *ticket, *node;
    Task *task;
    Drain *drain;
    bool unlabelled;
    Millis volumes_until; /* 0 while Pods remain */
    Signal woken;
    bool dirty;
    uint64_t begun, ended; /* passes */
    Gate gate;             /* of the last pass */
    bool over;
    Signal passed;
    size_t listeners;
} LockWorker;

struct FleetLock {
    FleetLockSettings settings;
    LockStore store;
    Drainer *drainer;
    json_t *config; /* the last good one */
    Buf config_text;
    char config_fault[MESSAGE_SIZE]; /* "" if the file is good */
    json_t *announced;               /* the configuration whose Leases have been made */
    Informer *leases, *nodes;
    Map workers; /* by ticket */
    Task *keeper;
    Signal changed;
    bool dirty;
    char unready[MESSAGE_SIZE];
};

/* Reads the file again, and gives a reference to the last good configuration. */
json_t *fleetlock_config(FleetLock *lock);
json_t *fleetlock_nodes(FleetLock *lock, Err *err);
/* Whether that Node exists and is not Ready. */
bool fleetlock_node_is_away(const json_t *nodes, const char *name);
void fleetlock_wake(void *context);

/* The worker of a holder that is draining; it is started if there is none. */
LockWorker *lock_worker_for(FleetLock *lock, const char *group, const json_t *holder);
void lock_worker_wake(void *context);
/* Has it look afresh, and waits up to patience for it to find the Node drained. */
Gate lock_worker_await(LockWorker *worker, Millis patience);
void lock_worker_free(LockWorker *worker);
