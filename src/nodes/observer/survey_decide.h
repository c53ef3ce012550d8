/* Which nodes are stale, and which groups are to be cycled now. No I/O. */
#pragma once

#include "base/json.h"
#include "gate/schedule/zone.h"
#include "nodes/provider/cloud.h"

#define DETECTOR_CLOUD "cloud"
#define DETECTOR_K8S "k8s"

/* On the observer's requests: "1:", then digests of why the nodes were stale, joined by commas. */
#define ANNOTATION_STALE_CAUSES "convoy.kumodo.io/stale-causes"

/* Zero is empty. */
typedef struct {
    json_t *groups, *nodes, *requests; /* arrays of objects */
    json_t *stale_daemons;             /* {node's name: why} */
    CloudGroups cloud;
    char *cloud_failure; /* if the provider could not be asked */
} Survey;

/* Adds to *stale_daemons the nodes where a Pod is behind its OnDelete DaemonSet. All three arrays
 * are of one namespace. */
void survey_find_stale_daemons(const json_t *daemon_sets, const json_t *revisions,
                               const json_t *pods, json_t *stale_daemons);
/* Whether the Pods of a DaemonSet can be judged so. */
bool survey_watches_daemon_set(const json_t *daemon_set);

typedef enum {
    GROUP_UP_TO_DATE,
    GROUP_DUE,     /* a request is to be made */
    GROUP_WAITING, /* for an earlier priority, its window or the end of a pause */
    GROUP_CYCLING, /* it has an unfinished request */
    GROUP_FAILED,  /* more of its requests failed than it allows */
    GROUP_HALTED,  /* cycling did not help */
    GROUP_UNKNOWN, /* the provider could not be asked */
    GROUP_SKIPPED, /* it is invalid, or has no nodes */
} GroupState;

/* Public: programs match on it. */
const char *group_state_name(GroupState state);

typedef struct {
    const json_t *node;
    const char *detector, *why;
} StaleNode;

typedef struct {
    const json_t *group;
    GroupState state;
    char message[MESSAGE_SIZE];
    Millis look_again; /* when its window opens; otherwise NEVER */
    size_t node_count;
    StaleNode *stale; /* what the cloud's detector found comes first; a node may be there twice */
    size_t stale_count;
    json_t *requests; /* those that are not Successful */
} GroupFinding;

/* Zero is empty. It borrows from the survey. */
typedef struct {
    GroupFinding *items; /* in the order of the survey's groups */
    size_t count;
} GroupFindings;

GroupFindings survey_decide(const Survey *survey, ZoneFn *zones, Millis now);
/* The request for a group that is due: the nodes of the first detector that found any. */
json_t *finding_request(const GroupFinding *finding, const char *namespace) NEVER_NULL;
void group_findings_free(GroupFindings *findings);
#define AUTO_GROUP_FINDINGS CLEANUP(group_findings_free)
