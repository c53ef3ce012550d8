/* What one object needs of others, and what replacing it would do to them. No I/O. */
#pragma once

#include "base/json.h"
#include "sync/object/identity.h"

/* optional: it runs without that object too. */
typedef void UseFn(void *context, const ObjectId *used, bool optional);

/* Calls each for all that a Pod, ReplicaSet, Job or PersistentVolumeClaim uses; for nothing if it
 * has finished or makes no more Pods. */
void object_uses(const char *kind, const json_t *object, UseFn *each, void *context);
/* Calls each for the ServiceAccounts that a RoleBinding or ClusterRoleBinding names. */
void binding_accounts(const json_t *binding, UseFn *each, void *context);
bool binding_grants(const json_t *binding, const ObjectId *role);
/* Calls each for the Services behind a webhook configuration or an APIService. */
void backend_services(const json_t *object, UseFn *each, void *context);

typedef enum { USED_BY_NONE, USED_BY_PODS, USED_BY_CLAIMS, USED_AS_BINDING, USED_AS_ROLE } UsedBy;

UsedBy kind_used_by(const ObjectId *id);
/* Whether a Deployment, StatefulSet or DaemonSet may still have Pods of an earlier template. */
bool workload_is_rolling_out(const json_t *workload);
/* Whether a new StatefulSet would take over all Pods of the old one of its name. */
bool stateful_set_adopts(const json_t *successor, const json_t *old);
/* Whether a claim or a PersistentVolume may take data with it. */
bool volume_holds_data(const ObjectId *id, const json_t *object);
