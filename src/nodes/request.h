/* Making a CycleNodeRequest from a NodeGroup, and creating it once. */
#pragma once

#include "base/str.h"
#include "kube/client.h"

typedef struct {
    const char *namespace;
    const char *prefix; /* optional: goes before the group's name, and into the label "name" */
    bool generate_name; /* the name gets a random end */
    const char *reason;
    const StrList *nodes; /* NULL or empty for all */
} RequestOrigin;

/* The group's schedule, pause and query are not copied: the controller reads them from the group,
 * so that a change to them reaches a request that is under way. */
json_t *cycle_request_from_group(const json_t *group, const RequestOrigin *origin) NEVER_NULL;

/* A new array of those of the Nodes that it would replace. */
json_t *cycle_request_nodes(const json_t *request, const json_t *nodes) NEVER_NULL;

/* Its name, with "xxxxx" for an end that is yet to be drawn. The caller frees it. */
char *cycle_request_example_name(const json_t *request) NEVER_NULL;

/* Gives the stored object. A lost reply leads neither to a second request nor to a false failure.
 */
json_t *cycle_request_create(Kube *kube, const json_t *request, bool dry_run, Err *err);
