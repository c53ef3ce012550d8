/* The way to one cluster, shared by its Cluster and its Releases. When credentials change a new one
 * replaces it, and the old one lasts until its last reference goes. */
#pragma once

#include "base/fair_queue.h"
#include "control/runtime/reconciler.h"
#include "sync/object/target.h"

typedef struct Connection Connection;

/* Borrows kube. */
Connection *connection_to_own_cluster(Kube *kube, LiveMode mode);
/* Takes over *config. Inventories are kept in store's cluster. */
Connection *connection_to_remote_cluster(const char *name, KubeConfig *config, Kube *store,
                                         LiveMode mode);
Connection *connection_ref(Connection *connection);
void connection_unref(Connection *connection);
Kube *connection_kube(const Connection *connection);

/* The cluster as that user sees it, or as the connection's own identity does if user is NULL. */
Target *connection_acquire_target(Connection *connection, const char *user);
void connection_release_target(Connection *connection, const char *user);

/* A Release's request for one of a connection's slots. Zeroed, it waits for none. */
typedef struct {
    FairQueueEntry entry;
    Connection *connection;
    Managed *release;
    bool called; /* it has left the queue, and a free slot is meant for it */
} SlotRequest;

/* Only so many Releases of a cluster are reconciled at once, so a slow one cannot take all workers.
 * False if it is full; the Release is then woken when a slot is free. Sources are served fairly. */
bool connection_enter(Connection *connection, Managed *release, const char *source,
                      SlotRequest *request);
void connection_leave(Connection *connection);
/* Whether it is in the queue, and so will be woken. */
bool slot_request_is_waiting(const SlotRequest *request);
/* For a Release that will not come back for it. */
void slot_request_cancel(SlotRequest *request);

/* A Release's fetch and render. Those of one lane wait for the same things. When a lane stalls,
 * its Releases give their slots in the connection to others, and no more may join them. */
typedef struct {
    struct Lane *lane;
    unsigned entry;
} Rendering;

/* For a Release that has entered the connection. False if the lane has stalled; the Release is then
 * woken when it moves again. */
bool rendering_begin(Connection *connection, const char *lane, Managed *release, Rendering *out);
void rendering_end(Rendering *rendering);
