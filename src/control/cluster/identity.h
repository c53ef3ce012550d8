/* Which cluster a Cluster stands for: status.identity, which is {uid, endpointDigest}. The uid is
 * that of kube-system, and is absent where the credentials may not read it. */
#pragma once

#include "kube/client.h"

/* Pure. The identity to store now that this one is seen, or NULL if it may be another cluster than
 * the known one and is not the confirmed one. known and confirmed may be NULL. */
json_t *identity_accept(const json_t *known, const json_t *seen, const char *confirmed);

/* Asks the server, and brings *identity up to date from that and from the Cluster's status. On
 * success, kube keeps to that cluster. If it is another, *changed is set and *err says how to
 * confirm it. */
bool identity_check(Kube *kube, const json_t *cluster, json_t **identity, bool *changed, Err *err);
