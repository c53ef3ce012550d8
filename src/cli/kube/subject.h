/* The object that a command names as KIND/NAME. */
#pragma once

#include "cli/kube/connection.h"
#include "kube/list.h"

typedef struct {
    const Resource *resource;
    const char *namespace, *name; /* namespace is "" for a kind that has none */
} Subject;

/* kinds lists those that the command takes, as in "release|cluster". A bare NAME is a Release.
 * Opens the connection, which the caller closes, and takes the namespace from it. For the kinds
 * of node cycling, its namespace is kube-system unless a flag names another. */
bool subject_open(const Options *options, const char *kinds, Connection *connection, Subject *out,
                  Err *err);

/* Both give the object, or NULL with an error that says whether it or its CRD is missing. Its
 * status is HTTP_NOT_FOUND in either case. */
json_t *subject_get(Kube *kube, const Subject *subject, Err *err);
/* An array is a JSON patch, and a mapping a merge patch. */
json_t *subject_patch(Kube *kube, const Subject *subject, const json_t *patch, Err *err);
/* All items as an array, with the same care for a missing CRD. */
json_t *subject_list(Kube *kube, const Collection *collection, Err *err);

/* "NAMESPACE/NAME", or the name alone. The caller frees it. */
char *subject_title(const char *namespace, const char *name);
