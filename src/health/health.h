/* The health of one object, from that object alone. */
#pragma once

#include "base/json.h"

typedef enum {
    HEALTH_HEALTHY,
    HEALTH_SUSPENDED,
    HEALTH_PROGRESSING,
    HEALTH_UNKNOWN,
    HEALTH_DEGRADED, /* the order is from best to worst */
} Health;

typedef struct {
    Health health;
    bool final; /* waiting cannot change it: a finished Job or Pod, a rollout past its deadline */
    char message[MESSAGE_SIZE]; /* "1 of 3 replicas are available"; may be "" if healthy */
} Verdict;

const char *health_name(Health health);

/* False for kinds that are healthy by existing (ConfigMaps, RBAC and the like), of which a cache
 * needs only metadata. */
bool health_reads_status(const char *group, const char *kind);

/* group and kind are passed because the items of a list do not carry them. A status that has not
 * caught up with metadata.generation is never Healthy. */
Verdict health_assess(const char *group, const char *kind, const json_t *object);
/* Whether it is a custom resource that is Healthy only because it has no status. */
bool health_is_unreported(const char *group, const char *kind, const json_t *object);
/* Whether objects of that kind can finish, as a Job does. */
bool health_runs_to_an_end(const char *group, const char *kind);
