/* The way to a cluster, and the limit on how long an operation may take. */
#pragma once

#include "gate/gate.h"
#include "io/task.h"
#include "kube/config.h"
#include "sync/object/target.h"

/* Zero is closed. */
typedef struct {
    Kube *kube;
    Target *target;
    const char *namespace; /* from the flags or the kubeconfig */
    Millis timeout;
    Millis deadline; /* on the steady clock; NEVER while held */
    bool timed_out;
    Task *owner, *timer;
} Connection;

/* Sends nothing. Once the timeout has passed (0 is never), the calling task is cancelled. */
bool connection_open(Connection *connection, const KubeFlags *flags, Millis timeout, LiveMode mode,
                     Err *err);
void connection_close(Connection *connection);
#define AUTO_CONNECTION CLEANUP(connection_close)

/* Runs body in a task of its own. The timeout cancels only that, so the caller can go on after it;
 * an interrupt cancels both. */
void connection_confine(Connection *connection, TaskFn *body, void *context);
/* Starts the timeout afresh. */
void connection_renew(Connection *connection);
/* While held, the timeout does not run. Ending the hold starts it afresh. */
void connection_hold(Connection *connection, bool held);

/* Who the API server takes us for, or NULL. The caller frees it. */
char *connection_user(const Connection *connection, Err *err);

/* Why the task was cancelled, as a Stop. awaited says what was not there yet, and may be empty. */
Gate connection_cut_short(const Connection *connection, const char *awaited);
/* The Stop for an error, which may only be the echo of a timeout or an interrupt. */
Gate connection_failure(const Connection *connection, const Err *err);
/* The same where nothing can have timed out. */
Gate gate_of_error(const Err *err);
/* A Go that says what was done. */
Gate gate_done(const char *format, ...) PRINTF(1, 2);
