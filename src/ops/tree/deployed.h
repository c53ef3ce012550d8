/* What a Release has deployed, as far as one person may read it.
 *
 * Its inventory is read by a keeper, as that lies in Secrets and says no more than the Release does
 * about which objects to look for, and which values to mask. Every object is read as the person. */
#pragma once

#include "control/preview/cluster.h"
#include "ops/kube/release.h"

/* Zero is closed. */
typedef struct {
    Target *target; /* where its objects are */
    Inventory *inventory;
    ClusterVisit *visit;
    json_t *objects; /* as inventory_objects, each with a `key`; only those that may be listed */
    json_t *hidden;  /* the names of the other kinds */
    json_t *lists;   /* owned.c: by their paths */
} Deployed;

/* As history_list. Both fail unless the person may get the Release. */
json_t *deployed_history(Kube *person, Kube *keeper, const Subject *release, Err *err);
/* Close *out in either case. */
bool deployed_open(Kube *person, Kube *keeper, const Subject *release, Deployed *out, Err *err);
void deployed_close(Deployed *deployed);
/* One of its objects, whole; or NULL. */
json_t *deployed_read(const Deployed *deployed, const json_t *object, Err *err);
/* "GROUP/KIND/NAMESPACE/NAME" of a whole object. The caller frees it. */
char *deployed_key(const json_t *whole) NEVER_NULL;

/* owned.c. Whether objects of that kind may own workloads or Pods. */
bool kind_may_own(const char *group, const char *kind);
/* What it owns, as a new array of whole objects, each with the same under "owned". An owner has
 * "unread" where some of that could not be listed. */
json_t *deployed_owned(Deployed *deployed, json_t *owner) NEVER_NULL;

/* tree.c. {health, hidden, objects: [NODE]}, where a NODE is
 *   {key, kind, name, health, state?, wave?, hook?, detail?, unread?, unopened?, children?: [NODE]}
 * Past a limit objects are unopened, but never the one with the key `chosen`. */
json_t *deployed_tree(Deployed *deployed, const char *chosen, Err *err);

typedef struct {
    const char *object, *child; /* keys: one of its objects, and optionally one below that */
    const char *view;           /* manifest, events or logs */
    const char *container;      /* optional */
    bool previous;
} Inspection;

/* inspect.c. {manifest}, {events: [{type, reason, message, count, at}]}, or
 * {containers, container, log or error}; with the values of Secrets masked. */
json_t *deployed_inspect(Deployed *deployed, const Inspection *wanted, Err *err);
