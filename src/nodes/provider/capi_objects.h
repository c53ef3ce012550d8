/* A MachineDeployment of Cluster API as a group. No I/O.
 *
 * No Machine ever leaves it. To add capacity, one write raises its replicas and lists the old
 * Machines in an annotation; those that are listed count as neither members nor desired. */
#pragma once

#include "base/json.h"
#include "nodes/provider/cloud.h"

/* On a MachineDeployment: the names of Machines, joined by commas. */
#define ANNOTATION_REPLACED "convoy.kumodo.io/replaced-machines"
/* On a MachineDeployment, while it is paused for the removal of a Machine: its name, a space, and
 * its id. */
#define ANNOTATION_REMOVING "convoy.kumodo.io/removing-machine"
#define CAPI_PAUSED "cluster.x-k8s.io/paused"
#define CAPI_DELETE_MACHINE "cluster.x-k8s.io/delete-machine"
#define CAPI_SKIP_REMEDIATION "cluster.x-k8s.io/skip-remediation"
/* Our value for those three. */
#define CAPI_OURS "convoy"

typedef struct {
    json_t *deployment;
    json_t *sets, *machines; /* arrays */
} CapiGroup;

void capi_group_free(CapiGroup *group);
#define AUTO_CAPI_GROUP CLEANUP(capi_group_free)

/* By providerID, or by the id that it had before it got one. NULL if there is none. */
json_t *capi_find_machine(const json_t *machines, const char *id);
/* The MachineDeployment at which the removal of that machine has begun and not ended, or NULL. */
json_t *capi_find_remover(const json_t *deployments, const char *id);
/* The name of its controller of that kind, or "". */
const char *capi_owner(const json_t *object, const char *kind);

/* The listed names, without those of Machines that others have deleted. */
StrList capi_replaced(const CapiGroup *group);
/* A merge patch, for that version only, that stores the list and changes the replicas by `more`. */
json_t *capi_list_patch(const CapiGroup *group, const StrList *replaced, int64_t more);

void capi_read_group(const CapiGroup *from, CloudGroup *group);
