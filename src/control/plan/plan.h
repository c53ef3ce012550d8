/* What a proposed commit would do to every Release, worked out by the controller's own code in this
 * process. It reads with kube's credentials, and as each Release's account. Nothing is written. */
#pragma once

#include "base/json.h"
#include "kube/client.h"

typedef struct {
    const char *namespace, *source; /* the GitRepository */
    const char *revision, *folder;  /* one of the two */
    const char *into;               /* the branch; optional */
    Millis at;
    bool allow_file_sources, trust_kubeconfigs;
} Proposed;

/* An outlook is what a forecast and a report are made from:
 *   {objects, entries, problems, assumptions, revision?, into?, isPartial?}
 * objects has the Releases, Clusters and Fleets as they would be, by "KIND/NAMESPACE/NAME".
 * entries has what is known of some Releases beyond their status, by "NAMESPACE/NAME":
 *   {change: none | create | update | delete, checked, reason?, message?, isRefused?, steps?,
 *    revision?, maker?, schedule?, updates?, note?}
 * isRefused: it renders, and the reason comes up when its sync begins. maker is the Release whose
 * sync edits it. problems is [{kind, namespace, name, reason, message}], of other kinds.
 * isPartial: there may be other Releases too. */
json_t *outlook_of_proposal(Kube *kube, const Proposed *proposed, Err *err);
/* With no entries. namespace is the one to look at if the others may not be listed. */
json_t *outlook_of_present(Kube *kube, const char *namespace, Err *err);
json_t *outlook_new(void) NEVER_NULL;
void outlook_assume(json_t *outlook, const char *format, ...) PRINTF(2, 3);
/* Adds it to objects, if it is of those kinds. */
void outlook_add_object(json_t *outlook, json_t *object);
