/* The machines under Nodes, at any provider. A machine is named by its Node's spec.providerID.
 *
 * Calls wait, so they are made from tasks; several may be under way at once. Each tries a passing
 * failure a few times by itself. What it then reports is ERR_FAILED if a later try may work (the
 * call may have taken effect), and ERR_INPUT if the provider refused for good. */
#pragma once

#include "base/err.h"
#include "base/str.h"

typedef struct Cloud Cloud;

/* Strings are borrowed until cloud_close; NULL and "" mean "not given". */
typedef struct {
    const char *provider; /* "aws" (the default) or "http" */
    /* The rest are for "http". */
    const char *url, *token_file, *ca_file, *cert_file, *key_file;
} CloudSettings;

/* Checks the settings, and sends nothing. Credentials are looked for at the first call. */
Cloud *cloud_open(const CloudSettings *settings, Err *err);
/* No call may be under way. NULL is allowed. */
void cloud_close(Cloud *cloud);

typedef struct {
    char *provider_id;
    char *state;       /* as the provider calls it, for messages */
    bool in_service;   /* neither starting nor leaving */
    char *out_of_date; /* how it differs from what its group launches now; NULL if it does not */
} CloudInstance;

typedef struct {
    char *name;
    int64_t desired, min_size, max_size; /* min_size is 0 if the provider does not say */
    int64_t capacity; /* what its members count for in those sizes; their number, unless weighted */
    CloudInstance *instances;
    size_t count;
} CloudGroup;

/* Zero is empty. */
typedef struct {
    CloudGroup *items;
    size_t count;
} CloudGroups;

/* Finding what is out of date can cost further requests. */
typedef enum { DESCRIBE_MEMBERS, DESCRIBE_OUT_OF_DATE } CloudDetail;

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
void cloud_groups_free(CloudGroups *groups);
#define AUTO_CLOUD_GROUPS CLEANUP(cloud_groups_free)

/* Adds to *existing those of the machines that are not terminated, in a group or not. */
bool cloud_existing(Cloud *cloud, const StrList *provider_ids, StrList *existing, Err *err);

/* These are safe to repeat, and a machine that is gone counts as done. After a failure, any
 * of the machines may have been dealt with. */

/* Takes machines out of the group and leaves them running. The group keeps its desired size, so it
 * launches a replacement for each. */
bool cloud_detach(Cloud *cloud, const char *group, const StrList *provider_ids, Err *err);
/* The same, but lowers the desired size, so nothing is launched. Refused below the minimum size. */
bool cloud_shrink(Cloud *cloud, const char *group, const StrList *provider_ids, Err *err);
/* Puts machines back, and raises the desired size by one for each that was not a member. */
bool cloud_attach(Cloud *cloud, const char *group, const StrList *provider_ids, Err *err);
/* A group replaces a member that is terminated. A machine may go on existing for a while. */
bool cloud_terminate(Cloud *cloud, const StrList *provider_ids, Err *err);

/* Whether cloud_attach was refused (ERR_INPUT) because the group would pass its maximum size. */
bool cloud_group_is_full(const Err *err);
