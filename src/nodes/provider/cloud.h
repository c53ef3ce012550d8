/* The machines under Nodes, at any provider. A machine is named by its Node's spec.providerID.
 *
 * Calls wait, so they are made from tasks; several may be under way at once. Each tries a passing
 * failure a few times by itself. What it then reports is ERR_FAILED if a later try may work (the
 * call may have taken effect), and ERR_INPUT if the provider refused for good. */
#pragma once

#include "base/json.h"
#include "base/str.h"
#include "kube/client.h"

typedef struct Cloud Cloud;

#define MANAGED_BY_EKS                                                                             \
    "EKS manages it; use `aws eks update-nodegroup-version`, or a self-managed group"

/* Strings are borrowed until cloud_close; NULL and "" mean "not given". */
typedef struct {
    const char *provider; /* "aws" (the default), "cluster-api" or "http" */
    const char *url, *token_file, *ca_file, *cert_file, *key_file; /* for "http" */
    const char *kubeconfig, *namespace;                            /* for "cluster-api" */
} CloudSettings;

/* Checks the settings, and sends nothing. Credentials are looked for at the first call. cluster is
 * the one that has the Nodes, and is borrowed. */
Cloud *cloud_open(const CloudSettings *settings, Kube *cluster, Err *err);
/* No call may be under way. NULL is allowed. */
void cloud_close(Cloud *cloud);

typedef enum {
    MACHINE_STARTING, /* also any state that we do not know */
    MACHINE_IN_SERVICE,
    MACHINE_LEAVING,
    MACHINE_ON_STANDBY, /* a person has set it aside */
} MachineStage;

/* A version is {image, kubernetesVersion}, as in a NodeGroup's target. The latter is optional. */
typedef struct {
    char *provider_id;
    char *state; /* as the provider calls it, for messages */
    MachineStage stage;
    int64_t weight;    /* what it counts for in its group's sizes */
    bool can_withdraw; /* now */
    char *out_of_date; /* how it differs from what its group launches now; NULL if it does not */
    json_t *version;   /* NULL if unknown */
} CloudInstance;

typedef struct {
    char *name;
    int64_t desired, min_size, max_size; /* min_size is 0 if the provider does not say */
    int64_t capacity;                    /* of the members that are starting or in service */
    CloudInstance *instances;
    size_t count;
    json_t *version; /* of what it launches; NULL if unknown */
    char *obstacle;  /* why its machines are not to be replaced, and what to do; or NULL */
    char *doubt;     /* why more may be out of date than is said; or NULL */
} CloudGroup;

/* Zero is empty. */
typedef struct {
    CloudGroup *items;
    size_t count;
} CloudGroups;

/* The latter two can cost further requests. */
typedef enum { DESCRIBE_MEMBERS, DESCRIBE_OUT_OF_DATE, DESCRIBE_VERSIONS } CloudDetail;

/* A name that the provider does not know is left out. Free *out in either case. */
bool cloud_describe(Cloud *cloud, const StrList *group_names, CloudDetail detail, CloudGroups *out,
                    Err *err);
/* NULL if there is none. */
const CloudGroup *cloud_find_group(const CloudGroups *groups, const char *name);
/* Whether it can take no machine back, neither beside another nor in its place. */
bool cloud_group_is_fixed(const CloudGroup *group);
/* NULL if it is in none of the groups. group is optional. */
const CloudInstance *cloud_find_instance(const CloudGroups *groups, const char *provider_id,
                                         const CloudGroup **group);
/* False for NULL. */
bool cloud_in_service(const CloudInstance *member);
void cloud_groups_free(CloudGroups *groups);
#define AUTO_CLOUD_GROUPS CLEANUP(cloud_groups_free)

/* Adds to *existing those of the machines that have not ended, in a group or not. */
bool cloud_existing(Cloud *cloud, const StrList *provider_ids, StrList *existing, Err *err);

/* The following are safe to repeat, and a machine that is gone counts as done. After a failure, any
 * of the machines may have been dealt with. */

/* Has the group start a replacement for each. They go on running, and are no longer members. */
bool cloud_add_capacity(Cloud *cloud, const char *group, const StrList *provider_ids, Err *err);
/* Ends machines. Only one that is still a member is replaced. It may go on existing for a while. */
bool cloud_retire(Cloud *cloud, const StrList *provider_ids, Err *err);

/* These two undo cloud_add_capacity. The first makes machines members again, and raises the desired
 * size for each. The second does the opposite, which is refused below the minimum size. */
bool cloud_take_back(Cloud *cloud, const char *group, const StrList *provider_ids, Err *err);
bool cloud_withdraw(Cloud *cloud, const char *group, const StrList *provider_ids, Err *err);
/* Whether cloud_take_back was refused (ERR_INPUT) because the group would pass its maximum size. */
bool cloud_group_is_full(const Err *err);

/* Whether one version is what another asks for. False if either is NULL. */
bool cloud_version_fits(const json_t *version, const json_t *wanted);
/* ERR_INPUT if cloud_set_version would be refused for any of the groups, or would harm another. It
 * changes nothing. */
bool cloud_check_version(Cloud *cloud, const StrList *group_names, const json_t *version, Err *err);
/* For the machines that the group launches from now on. It replaces none. */
bool cloud_set_version(Cloud *cloud, const char *group, const json_t *version, Err *err);

bool cloud_can_reimage(const Cloud *cloud);
/* Has a member boot again into its group's version, once for each token. */
bool cloud_reimage(Cloud *cloud, const char *group, const char *provider_id, const char *token,
                   Err *err);
