/* Cluster: where Releases go, and when. */
#pragma once

#include "control/cluster/connection.h"
#include "control/cluster/placement.h"

typedef struct Cluster {
    Managed managed;

    /* From the spec, kept current by the watch. */
    bool remote, deleting, paused;
    bool keeps_workloads, abandons; /* its deletionPolicy, while it is being deleted */
    Placement placement;
    bool owes_placement;
    char *pause_reason;
    char *secret_key; /* of a remote one's credentials */
    json_t *schedule;
    json_t *facts; /* {metadata: {name, namespace, labels}, spec: {metadata}}, for Fleets */

    /* The Secret that it follows; private to secrets.c. */
    struct SecretWatch *secrets;
    char *secret_name;
    LIST_ENTRY(Cluster) secret_link;

    Connection *connection;              /* NULL until its credentials have been read */
    Digest credentials;                  /* that the connection was made with */
    Digest server;                       /* of its URL */
    uint64_t secret_newest, secret_read; /* resource versions */
    bool edited;                         /* since its last check began */
    bool secret_in_use;                  /* as last read, it needed no finalizer from us */
    json_t *identity;                    /* see identity.h; NULL until it has been checked */
    bool probing, reachable, is_another;
    const char *reason; /* of the last check; NULL if it went well */
    char *trouble;      /* why not; NULL until it has been tried */
    char *version;
    unsigned failures;
    Millis checked_at, check_due; /* steady clock */
} Cluster;

/* Reconciler.shared */
typedef struct {
    Connection *own;
    Map secret_watches; /* by namespace */
} Clusters;

/* Sends NOTICE_STATE when its reachability changes, and NOTICE_CONTENT when its facts do or its
 * deletion begins. */
extern const KindOps cluster_ops;

/* To the cluster that the controller runs in. Borrowed. */
Connection *own_connection(const Controller *controller);
Cluster *cluster_find(const Controller *controller, const char *key);
/* Its present credentials have yet to be checked. */
bool cluster_is_untried(const Cluster *cluster);
/* For a command: connects to a remote one, and fails if that is another cluster than before. */
bool cluster_connect(Cluster *cluster, const json_t *object, Err *err);
/* A request to it has failed, so its reachability is checked soon. */
void cluster_doubt(Cluster *cluster);
/* A step on that connection, which may be a former one, has gone on for this long. */
void cluster_note_long_step(Cluster *cluster, Connection *connection, Millis lasted);
/* Its spec or its Secret has changed. */
void cluster_recheck(Cluster *cluster);

/* secrets.c: has a remote Cluster woken when that Secret changes. Call it before reading
 * the Secret, so that no change falls in between. */
void cluster_secrets_follow(Cluster *cluster, const char *namespace, const char *name);
void cluster_secrets_unfollow(Cluster *cluster);
/* Keeps its credentials for its Releases' deletion, should its namespace be deleted. */
bool cluster_secrets_hold(const Cluster *cluster, Err *err);
/* Undoes that, unless another Cluster has the same. */
bool cluster_secrets_release(const Cluster *cluster, Err *err);
void cluster_secrets_stop(Clusters *clusters);
